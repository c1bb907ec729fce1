package dev.graphmill.job;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.Success$;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Shows files done, rate and time left on stderr: a bar on a terminal, a rare line in a log. */
final class Progress extends SparkListener implements AutoCloseable {
  private static final boolean TERMINAL = Boolean.getBoolean("graphmill.terminal");
  private static final long PERIOD_MILLIS = TERMINAL ? 200 : 30_000;
  private static final int BAR_WIDTH = 24;

  // Tasks in this process count each file. Those elsewhere are heard from when they end.
  private static final AtomicLong LOCAL_FILES = new AtomicLong();
  private static final AtomicLong LOCAL_COST = new AtomicLong();

  private final AtomicLong endedFiles = new AtomicLong();
  private final AtomicLong endedCost = new AtomicLong();
  private final Set<Integer> ended = new HashSet<>();
  private final List<Work> tasks;
  private final long files;
  private final long cost;
  private final long startNanos = System.nanoTime();
  private final ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor();

  Progress(List<Work> tasks) {
    this.tasks = tasks;
    this.files = tasks.stream().mapToLong(Work::files).sum();
    this.cost = tasks.stream().mapToLong(Work::cost).sum();
    LOCAL_FILES.set(0);
    LOCAL_COST.set(0);
    ticker.scheduleAtFixedRate(this::show, PERIOD_MILLIS, PERIOD_MILLIS, TimeUnit.MILLISECONDS);
  }

  static void noteLocal(long files, long cost) {
    LOCAL_FILES.addAndGet(files);
    LOCAL_COST.addAndGet(cost);
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    int index = end.taskInfo().index();
    if (end.reason() instanceof Success$ && index < tasks.size() && ended.add(index)) {
      endedFiles.addAndGet(tasks.get(index).files());
      endedCost.addAndGet(tasks.get(index).cost());
    }
  }

  private synchronized void show() {
    if (!ticker.isShutdown()) {
      double share = Math.max(LOCAL_COST.get(), endedCost.get()) / (double) Math.max(1, cost);
      long done = Math.min(files, Math.max(LOCAL_FILES.get(), endedFiles.get()));
      String line = line(Math.min(1, share), done, files, (System.nanoTime() - startNanos) / 1e9);
      System.err.print(TERMINAL ? "\r" + line + "\033[K" : line + "\n");
    }
  }

  static String line(double share, long done, long files, double seconds) {
    int filled = (int) (share * BAR_WIDTH);
    long left = share == 0 ? 0 : Math.round(seconds * (1 - share) / share);
    return String.format(
        Locale.ROOT,
        "[%s%s] %,d/%,d files, %,.0f/s, %s left",
        "#".repeat(filled),
        "-".repeat(BAR_WIDTH - filled),
        done,
        files,
        done / seconds,
        share == 0 ? "?" : String.format(Locale.ROOT, "%d:%02d", left / 60, left % 60));
  }

  @Override
  public synchronized void close() {
    ticker.shutdownNow();
    if (TERMINAL) {
      System.err.print("\r\033[K");
    }
  }
}
