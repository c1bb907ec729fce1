package dev.graphmill.warehouse;

import dev.graphmill.storage.Entry;
import dev.graphmill.storage.Locations;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sorts a warehouse's runs by state, and deletes those that nothing needs. */
public final class Pruner {
  /**
   * How long a run may leave its lease file unrenewed before it counts as abandoned. It allows for
   * a long pause of the driver, and for clocks that differ.
   */
  public static final Duration DEFAULT_GRACE = RunWriter.LEASE_RENEWAL.multipliedBy(10);

  /** Where a run stands. */
  public enum State {
    FINISHED,
    /** Unfinished, and its driver has renewed its lease within the grace period. */
    RUNNING,
    ABANDONED,
    /** Its manifest is lost, or cannot be understood. It is never pruned. */
    DAMAGED,
    /** A newer Graphmill wrote it. It may need any earlier run, so none of those is pruned. */
    NEWER
  }

  /** A run with its state; only a finished one has a manifest. */
  public record Run(String id, State state, @Nullable RunManifest manifest) {}

  private final Warehouse warehouse;
  private final Duration grace;

  public Pruner(Warehouse warehouse, Duration grace) {
    this.warehouse = warehouse;
    this.grace = grace;
  }

  /** Every run, oldest first. */
  public List<Run> survey(Consumer<String> warn) throws IOException {
    List<Run> runs = new ArrayList<>();
    for (String id : warehouse.runIds()) {
      // The lease goes only after the manifest is written, so in this order one of them is seen.
      boolean alive = isAlive(id);
      try {
        RunManifest manifest = warehouse.manifest(id);
        State state = manifest != null ? State.FINISHED : alive ? State.RUNNING : State.ABANDONED;
        runs.add(new Run(id, state, manifest));
      } catch (RunManifest.Unusable e) {
        warn.accept(e.getMessage());
        runs.add(new Run(id, e.isNewer() ? State.NEWER : State.DAMAGED, null));
      }
    }
    return runs;
  }

  private boolean isAlive(String id) throws IOException {
    Entry lease = warehouse.store().stat(warehouse.resolve(id, RunWriter.LEASE));
    if (lease == null) { // A stat that fails can look like that, so ask the folder too.
      lease =
          warehouse.entriesIn(id).stream()
              .filter(entry -> entry.name().equals(RunWriter.LEASE))
              .findAny()
              .orElse(null);
    }
    Entry sign = lease != null ? lease : warehouse.store().stat(warehouse.resolve(id));
    // Object stores make up a folder's time, so only a local one counts, for a run just begun.
    return sign != null
        && (lease != null || Locations.isLocal(sign.location()))
        && (sign.kind() == Entry.Kind.UNREACHABLE
            || sign.modifiedMillis() > System.currentTimeMillis() - grace.toMillis());
  }

  /** The runs that may go when the newest {@code keep} finished ones stay, newest first. */
  public List<String> unneeded(List<Run> runs, int keep) throws IOException {
    Set<String> needed = new HashSet<>();
    List<String> unneeded = new ArrayList<>();
    for (Run run : runs) {
      if (run.state() == State.RUNNING) {
        needed.add(run.id());
        needed.addAll(leasedBy(run.id()));
      }
    }
    int finished = 0;
    for (int index = runs.size() - 1; index >= 0; index--) {
      Run run = runs.get(index);
      RunManifest manifest = run.manifest();
      if (run.state() == State.NEWER) {
        break;
      }
      if (manifest != null && (finished++ < keep || needed.contains(run.id()))) {
        needed.addAll(manifest.contents().refersTo());
      } else if (!needed.contains(run.id()) && run.state() != State.DAMAGED) {
        unneeded.add(run.id());
      }
    }
    return unneeded;
  }

  private List<String> leasedBy(String id) throws IOException {
    try {
      return warehouse.storage().readText(warehouse.resolve(id, RunWriter.LEASE)).lines().toList();
    } catch (FileNotFoundException | NoSuchFileException e) {
      RunManifest justFinished = warehouse.manifest(id);
      return justFinished == null ? List.of() : justFinished.contents().refersTo();
    }
  }

  public void delete(String id) throws IOException {
    warehouse.delete(id);
  }
}
