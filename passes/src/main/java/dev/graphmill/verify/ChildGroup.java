package dev.graphmill.verify;

import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The TensorFlow processes of one caller, one for each setting, and the memory that they may take
 * together. They are reused, since one takes seconds to start.
 */
final class ChildGroup {
  /** A child that has run small models. One that holds more afterwards is stopped. */
  static final int CHILD_MIB = 550;

  private static final long WATCH_MILLIS = 40;
  private static final ScheduledExecutorService WATCHER =
      Executors.newSingleThreadScheduledExecutor(
          work -> {
            Thread thread = new Thread(work, "graphmill-verify-memory");
            thread.setDaemon(true);
            return thread;
          });

  private final ChildPool pool;
  private final Map<Map<String, String>, ChildProcess> byEnvironment = new ConcurrentHashMap<>();
  private int mebibytes;
  private volatile boolean outgrown;

  ChildGroup(ChildPool pool) {
    this.pool = pool;
  }

  synchronized int mebibytes() {
    return mebibytes;
  }

  synchronized void grant(int more) {
    mebibytes += more;
  }

  /** Keeps only what idle children take, and returns how much that frees. */
  synchronized int shrink() {
    int freed = Math.max(0, mebibytes - CHILD_MIB * byEnvironment.size());
    mebibytes -= freed;
    return freed;
  }

  /** The verdict of the child with these variables. Null if it was stopped for lack of memory. */
  @Nullable Verdict verify(
      VerifyRequest request, Duration limit, String classPath, Map<String, String> environment) {
    ChildProcess known = byEnvironment.get(environment);
    if (known != null && request.purpose() == VerifyRequest.Purpose.WEIGH) {
      known.stop();
    }
    ChildProcess child;
    try {
      child = known != null && known.isAlive() ? known : ChildProcess.start(classPath, environment);
    } catch (IOException e) {
      return Verdict.notRun("TensorFlow did not start: " + e.getMessage());
    }
    byEnvironment.put(environment, child);
    outgrown = false;
    ScheduledFuture<?> watch =
        WATCHER.scheduleWithFixedDelay(
            () -> watch(child), WATCH_MILLIS, WATCH_MILLIS, TimeUnit.MILLISECONDS);
    Verdict verdict;
    try {
      verdict = child.verify(request, limit);
    } finally {
      watch.cancel(false);
    }
    synchronized (this) {
      // TensorFlow does not give all its memory back.
      if (!child.isAlive()
          || child.residentMebibytes() > CHILD_MIB
          || request.purpose() == VerifyRequest.Purpose.WEIGH) {
        child.stop();
        byEnvironment.remove(environment);
      }
      return outgrown ? null : verdict;
    }
  }

  /** Past its room, the group first asks for more, and then gives up its idle children. */
  private synchronized void watch(ChildProcess running) {
    int beyond =
        byEnvironment.values().stream().mapToInt(ChildProcess::residentMebibytes).sum() - mebibytes;
    if (beyond <= 0 || !running.isBusy()) {
      return;
    }
    if (pool.extend(beyond)) {
      mebibytes += beyond;
    } else if (byEnvironment.size() > 1) {
      byEnvironment.values().stream()
          .filter(child -> !child.equals(running))
          .forEach(ChildProcess::stop);
      byEnvironment.values().removeIf(child -> !child.equals(running));
    } else {
      outgrown = true;
      running.stop();
    }
  }

  void stop() {
    byEnvironment.values().forEach(ChildProcess::stop);
    byEnvironment.clear();
  }
}
