package dev.graphmill.storage;

import dev.graphmill.schemas.ErrorCode;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A file that a task will open, or one that could not be listed and will get an error row.
 *
 * @param folderState of a SavedModel, see {@link FolderState}
 * @param companionBytes the size of the other files that the model loads, such as its checkpoint
 * @param slice set if several tasks share this archive
 */
public record ListedFile(
    Entry entry,
    @Nullable String folderState,
    @Nullable Fault fault,
    long companionBytes,
    @Nullable Slice slice)
    implements Serializable {
  /** Opening any file costs about as much as reading this many bytes. */
  static final long OPENING_COST = 24 << 10;

  /** What goes in the file's error row. */
  public record Fault(ErrorCode code, String detail) implements Serializable {}

  public ListedFile(Entry entry, @Nullable String folderState, @Nullable Fault fault) {
    this(entry, folderState, fault, 0, null);
  }

  public static ListedFile faulty(String location, ErrorCode code, String detail) {
    Entry entry = Entry.of(location, Entry.Kind.UNREACHABLE);
    return new ListedFile(entry, null, new Fault(code, detail));
  }

  public String location() {
    return entry.location();
  }

  /** The estimated work of reading the file, in bytes, for packing tasks and showing progress. */
  public long cost() {
    return (slice == null ? entry.size() : slice.bytes()) + OPENING_COST;
  }

  /** The same, for a job that reads the weights beside a model too. */
  public long costWithCompanions() {
    return cost() + companionBytes;
  }

  /** Whether this speaks for the whole file, as one of an archive's slices must. */
  public boolean isWholeOrFirstSlice() {
    return slice == null || slice.first() == 0;
  }
}
