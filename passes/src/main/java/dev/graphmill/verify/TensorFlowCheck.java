package dev.graphmill.verify;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.protobuf.Message;
import dev.graphmill.limits.Deadline;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.GraphDef;

/**
 * Runs graphs before and after a rewrite in real TensorFlow. The native code lives in child
 * processes, so that a crash or a hang costs one graph. {@link ChildPool} bounds their memory.
 */
public final class TensorFlowCheck {
  /** The system property that names the folder of TensorFlow's jars. */
  public static final String TENSORFLOW_DIR = "graphmill.tensorflow.dir";

  public static final Duration DEFAULT_TIME_LIMIT = Duration.ofMinutes(2);

  public static final String NOT_INSTALLED =
      "TensorFlow for Java is not installed; run `graphmill install-tensorflow`";

  private static final Map<String, String> PLAIN = Map.of("TF_ENABLE_ONEDNN_OPTS", "0");
  private static final Map<String, String> ONE_DNN = Map.of("TF_ENABLE_ONEDNN_OPTS", "1");

  /** TensorFlow and the child's JVM each hold several copies of a graph, with its constants. */
  private static final int MEMORY_PER_GRAPH_BYTE = 16;

  /** Weights are restored without a copy. oneDNN rearranges some, and steps need room. */
  private static final double MEMORY_PER_WEIGHT_BYTE = 1.5;

  private TensorFlowCheck() {}

  /** Whether TensorFlow's jars are at hand, so that a command can refuse before it starts work. */
  public static boolean isInstalled() {
    return classPath() != null;
  }

  /**
   * The memory that all children share by default: what the machine or container has beside the
   * heap, and less than the heap.
   */
  public static int defaultMebibytes() {
    return ChildPool.DEFAULT_MIB;
  }

  public static Verdict verify(VerifyRequest request, Duration timeLimit) {
    return verify(request, timeLimit, defaultMebibytes());
  }

  /**
   * Compares with oneDNN off and then on, since each fuses ops into other kernels. The time limit
   * is for each. Safe to call from many threads; a fault of a child is a verdict, not an exception.
   *
   * @param mebibytes the memory that the children of all callers share
   */
  public static Verdict verify(VerifyRequest request, Duration timeLimit, int mebibytes) {
    String classPath = classPath();
    if (classPath == null) {
      return Verdict.notRun(NOT_INSTALLED);
    }
    ChildPool pool = ChildPool.of(mebibytes);
    long weights = Math.max(request.before().checkpointBytes(), request.after().checkpointBytes());
    int wanted = (int) Math.min(mebibytes, 2L * ChildGroup.CHILD_MIB + (bytesToRun(request) >> 20));
    try {
      // The estimate may be too low, and then the model gets a second turn with all the memory.
      Verdict verdict =
          weights >> 20 >= mebibytes ? null : inTurn(request, timeLimit, classPath, pool, wanted);
      if (verdict == null && wanted < mebibytes) {
        verdict = inTurn(request, timeLimit, classPath, pool, mebibytes);
      }
      return verdict != null
          ? verdict
          : Verdict.notRun(
              "TensorFlow needs more than its "
                  + mebibytes
                  + " MiB of memory for this model; raise verify.memory-mib");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Verdict.notRun("the job was stopped");
    }
  }

  /** One graph is loaded at a time, but for timing. */
  private static long bytesToRun(VerifyRequest request) {
    LongSummaryStatistics each =
        Stream.of(request.before(), request.after())
            .mapToLong(
                version ->
                    (long) version.graph().length * MEMORY_PER_GRAPH_BYTE
                        + (long) (version.checkpointBytes() * MEMORY_PER_WEIGHT_BYTE))
            .summaryStatistics();
    return request.purpose() == VerifyRequest.Purpose.TIME ? each.getSum() : each.getMax();
  }

  /** Null if the children ran out of memory. */
  private static @Nullable Verdict inTurn(
      VerifyRequest request, Duration timeLimit, String classPath, ChildPool pool, int mebibytes)
      throws InterruptedException {
    long start = System.nanoTime();
    ChildGroup children = pool.take(mebibytes);
    Deadline.extendBy(Duration.ofNanos(System.nanoTime() - start));
    try {
      if (request.purpose() == VerifyRequest.Purpose.TIME
          || request.purpose() == VerifyRequest.Purpose.WEIGH) {
        Boolean oneDnn = request.server().oneDnn();
        return children.verify(
            request, timeLimit, classPath, oneDnn == null ? Map.of() : oneDnn ? ONE_DNN : PLAIN);
      }
      Verdict off = children.verify(request, timeLimit, classPath, PLAIN);
      boolean excusesOriginal = request.purpose() != VerifyRequest.Purpose.COMPARE_EVERYWHERE;
      if (off == null
          || (off.outcome() != Verdict.Outcome.EQUAL
              && !(excusesOriginal && off.blamesOriginal()))) {
        return off;
      }
      Verdict on = children.verify(request, timeLimit, classPath, ONE_DNN);
      return on == null || (!excusesOriginal && on.blamesOriginal()) ? on : combine(off, on);
    } finally {
      pool.giveBack(children);
    }
  }

  /** Nobody serves a model in a setting in which it fails, so there the other setting decides. */
  private static Verdict combine(Verdict off, Verdict on) {
    if (on.blamesOriginal()) {
      return off.blamesOriginal() ? off : off.noting("not compared with oneDNN on: " + on.reason());
    }
    if (on.outcome() != Verdict.Outcome.EQUAL) {
      return on.noting("oneDNN was on");
    }
    if (off.blamesOriginal()) {
      return on.noting("not compared with oneDNN off: " + off.reason());
    }
    return off.withMaxError(
        Math.max(requireNonNull(off.maxError()), requireNonNull(on.maxError())));
  }

  private static @Nullable String classPath() {
    String folder = System.getProperty(TENSORFLOW_DIR);
    if (folder == null) {
      String current = System.getProperty("java.class.path", "");
      return Stream.of(current.split(File.pathSeparator)).anyMatch(TensorFlowCheck::isNativeJar)
          ? current
          : null;
    }
    try (Stream<Path> files = Files.list(Path.of(folder))) {
      List<String> jars =
          files.map(Path::toString).filter(name -> name.endsWith(".jar")).sorted().toList();
      if (jars.stream().noneMatch(TensorFlowCheck::isNativeJar)) {
        return null;
      }
      // Our own classes go first: in the packaged jar, the protos use a relocated protobuf.
      Set<String> entries = new LinkedHashSet<>(ownCode());
      entries.addAll(jars);
      return String.join(File.pathSeparator, entries);
    } catch (IOException missing) {
      return null;
    }
  }

  private static boolean isNativeJar(String path) {
    return new File(path).getName().matches("tensorflow-core-native-[\\d.]+-[a-z]+-.*\\.jar");
  }

  private static List<String> ownCode() {
    List<String> entries = new ArrayList<>();
    for (Class<?> type :
        List.of(TensorFlowCheck.class, GraphDef.class, Message.class, Gson.class)) {
      try {
        entries.add(
            Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString());
      } catch (URISyntaxException e) {
        throw new IllegalStateException("Cannot locate the code of " + type, e);
      }
    }
    return entries;
  }
}
