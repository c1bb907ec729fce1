package dev.graphmill.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.storage.Audience;
import dev.graphmill.storage.Retries;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * The driver's side of a run that is being written.
 *
 * <p>Each task attempt writes under {@code _attempts/}, where no reader looks. The driver moves in
 * the files of the one attempt per task that Spark reported, and then writes {@code run.json}.
 * Nothing depends on a rename being atomic or on a folder being renamed, and an attempt that
 * outlives the job can add no row.
 */
public final class RunWriter implements Closeable {
  static final String ATTEMPTS = "_attempts";

  /**
   * A file that the driver keeps rewriting to show that the run is alive. It lists the runs that
   * this one reads from, so that pruning spares them.
   */
  static final String LEASE = "_lease";

  static final Duration LEASE_RENEWAL = Duration.ofSeconds(30);

  private static final int MOVERS = 16;
  private static final DateTimeFormatter ID_TIME =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmssSSS'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  private final Warehouse warehouse;
  private final String runId;
  private final String lease;
  private final ScheduledExecutorService renewals = Executors.newSingleThreadScheduledExecutor();
  private boolean published;

  /** Starts a run. The runs that it reads from are safe from pruning while it lives. */
  public RunWriter(Warehouse warehouse, List<String> readsFrom, Audience readers)
      throws IOException {
    this.warehouse = warehouse;
    this.runId = ID_TIME.format(Instant.now()) + "-" + UUID.randomUUID().toString().substring(0, 6);
    this.lease = String.join("\n", readsFrom) + "\n";
    try {
      warehouse.store().createFolder(warehouse.resolve(runId), readers);
      write(LEASE, lease);
    } catch (IOException e) {
      close();
      throw e;
    }
    long seconds = LEASE_RENEWAL.toSeconds();
    renewals.scheduleAtFixedRate(this::renew, seconds, seconds, TimeUnit.SECONDS);
  }

  public String runId() {
    return runId;
  }

  private void renew() {
    try {
      write(LEASE, lease);
    } catch (IOException e) {
      System.err.println("Could not renew the run's lease: " + Retries.describe(e));
    }
  }

  /** Moves the winning attempts' files into their tables, then makes the run visible. */
  public void publish(List<PartWriter.Written> parts, RunManifest manifest) throws IOException {
    moveIn(parts);
    for (String earlier : manifest.contents().refersTo()) {
      if (warehouse.manifest(earlier) == null) {
        throw new IOException("Run " + earlier + " was deleted while this run used it. Run again.");
      }
    }
    String draft = ATTEMPTS + "/" + Warehouse.MANIFEST;
    write(draft, manifest.toJson());
    warehouse
        .store()
        .move(warehouse.resolve(runId, draft), warehouse.resolve(runId, Warehouse.MANIFEST));
    published = true;
  }

  private void moveIn(List<PartWriter.Written> parts) throws IOException {
    ExecutorService movers = Executors.newFixedThreadPool(MOVERS);
    try {
      List<Callable<String>> moves = new ArrayList<>();
      for (PartWriter.Written part : parts) {
        moves.add(
            () -> {
              warehouse.store().move(part.draft(), part.target());
              return part.target();
            });
      }
      for (Future<String> move : movers.invokeAll(moves)) {
        move.get();
      }
    } catch (ExecutionException e) {
      throw new IOException("Could not publish the run: " + e.getCause(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while publishing the run");
    } finally {
      movers.shutdownNow();
    }
  }

  private void write(String name, String text) throws IOException {
    try (OutputStream out = warehouse.store().create(warehouse.resolve(runId, name))) {
      out.write(text.getBytes(UTF_8));
    }
  }

  /** Deletes the temporary files of a published run, or the whole folder of one that failed. */
  @Override
  public void close() {
    renewals.shutdownNow();
    try {
      if (published) {
        warehouse.store().delete(warehouse.resolve(runId, ATTEMPTS));
        warehouse.store().delete(warehouse.resolve(runId, LEASE));
      } else {
        warehouse.delete(runId);
      }
    } catch (IOException e) {
      System.err.println("Left files behind in run " + runId + ": " + Retries.describe(e));
    }
  }
}
