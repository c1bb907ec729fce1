package dev.graphmill.verify;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * The parent's end of one {@link ChildMain}. Requests go down its standard input. Replies are
 * marked lines among whatever else TensorFlow and the JVM print.
 */
final class ChildProcess {
  static final String READY = "\u0001ready";
  static final String ORIGINAL_RAN = "\u0001original ran";
  static final String VERDICT = "\u0001verdict ";

  static final Gson JSON = new GsonBuilder().serializeSpecialFloatingPointValues().create();
  private static final Duration START_LIMIT = Duration.ofMinutes(5);

  /** Native memory is not all given back, so a child retires. */
  private static final int GRAPHS_PER_CHILD = 500;

  /** A rewritten graph that has not ended after this many times the original's run is stuck. */
  private static final int STUCK_FACTOR = 10;

  private static final String COLLECTOR_FLAG = "-XX:\\+Use(Parallel|G1|Z|Shenandoah|Epsilon)GC";

  private final Process process;
  private final BufferedReader replies;
  private int served;
  private volatile boolean stopped;
  private volatile boolean busy;

  private ChildProcess(Process process) {
    this.process = process;
    this.replies = process.inputReader(StandardCharsets.UTF_8);
  }

  /** TensorFlow reads its oneDNN switch once, so a child keeps its setting for life. */
  static ChildProcess start(String classPath, Map<String, String> environment) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:+UseSerialGC",
            "-XX:MaxRAMPercentage=50",
            // The heap grows only as needed, and the work is TensorFlow's.
            "-Xms16m",
            "-XX:TieredStopAtLevel=1",
            "-XX:+SuppressFatalErrorMessage",
            "-XX:-CreateCoredumpOnCrash",
            // JavaCPP would otherwise refuse to allocate once the process outgrows its heap.
            "-Dorg.bytedeco.javacpp.maxBytes=0",
            "-Dorg.bytedeco.javacpp.maxPhysicalBytes=0",
            "-cp",
            classPath,
            ChildMain.class.getName());
    builder
        .redirectErrorStream(true)
        .environment()
        .putAll(
            Map.of(
                "TF_CPP_MIN_LOG_LEVEL", "3",
                "CUDA_VISIBLE_DEVICES", "-1"));
    builder.environment().putAll(environment);
    // A JVM refuses to start if it inherits a second choice of garbage collector.
    for (String variable : List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")) {
      builder
          .environment()
          .computeIfPresent(variable, (name, flags) -> flags.replaceAll(COLLECTOR_FLAG, ""));
    }
    ChildProcess child = new ChildProcess(builder.start());
    child.awaitReady();
    return child;
  }

  private void awaitReady() throws IOException {
    CompletableFuture<Void> alarm = killAfter(START_LIMIT);
    try {
      String complaint = "it printed nothing";
      for (String line = replies.readLine(); line != null; line = replies.readLine()) {
        if (line.equals(READY)) {
          return;
        }
        complaint = line.isBlank() || line.startsWith("\t") ? complaint : line;
      }
      throw new IOException(complaint);
    } finally {
      alarm.cancel(false);
    }
  }

  boolean isAlive() {
    return !stopped && process.isAlive();
  }

  /** Whether it is working on a request. */
  boolean isBusy() {
    return busy;
  }

  int residentMebibytes() {
    return (int) (PeakMemory.bytes(process.toHandle(), "VmRSS") >> 20);
  }

  Verdict verify(VerifyRequest request, Duration limit) {
    busy = true;
    try {
      return ask(request, limit);
    } finally {
      busy = false;
    }
  }

  private Verdict ask(VerifyRequest request, Duration limit) {
    long start = System.nanoTime();
    long originalNanos = -1;
    CompletableFuture<Void> alarm = killAfter(limit);
    try {
      ObjectOutputStream out = new ObjectOutputStream(process.getOutputStream());
      out.writeObject(request);
      out.flush();
      for (String line = replies.readLine(); line != null; line = replies.readLine()) {
        if (line.equals(ORIGINAL_RAN)) {
          originalNanos = System.nanoTime() - start;
        } else if (line.startsWith(VERDICT)) {
          if (!alarm.cancel(false) || ++served == GRAPHS_PER_CHILD) {
            stop();
          }
          return JSON.fromJson(line.substring(VERDICT.length()), Verdict.class);
        }
      }
    } catch (IOException childIsGone) {
      return withoutReply(alarm, originalNanos, limit);
    }
    return withoutReply(alarm, originalNanos, limit);
  }

  private Verdict withoutReply(CompletableFuture<Void> alarm, long originalNanos, Duration limit) {
    boolean timedOut = !alarm.cancel(false);
    stop();
    if (!timedOut) {
      return originalNanos < 0
          ? Verdict.originalFails("TensorFlow crashed on the original graph")
          : Verdict.different("TensorFlow crashed on the rewritten graph");
    }
    String within = " within " + limit.toMillis() / 1000.0 + " s";
    return originalNanos >= 0 && originalNanos < limit.toNanos() / STUCK_FACTOR
        ? Verdict.different("the rewritten graph did not finish" + within)
        : Verdict.notRun("TensorFlow did not finish" + within);
  }

  private CompletableFuture<Void> killAfter(Duration limit) {
    CompletableFuture<Void> alarm =
        new CompletableFuture<Void>().orTimeout(limit.toNanos(), TimeUnit.NANOSECONDS);
    alarm.whenComplete(
        (unused, failure) -> {
          if (!alarm.isCancelled()) {
            process.toHandle().destroyForcibly();
          }
        });
    return alarm;
  }

  void stop() {
    stopped = true;
    process.destroyForcibly();
  }
}
