package dev.graphmill.storage;

import dev.graphmill.io.ModelSource;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/**
 * Cuts a large archive into slices, for several tasks to share. A gzipped tar stays whole, since
 * each task would have to expand all of it.
 *
 * @param sliceBytes about how much of an archive one slice should hold
 */
public record ArchiveSlicer(Opener opener, long sliceBytes) implements Serializable {
  private static final long SMALLEST_SLICE = 4L << 20;
  private static final int SLICES_PER_CORE = 4;

  /** The task of each slice reads the headers of all the entries. */
  private static final int MOST_SLICES = 256;

  /** For a job that reads these files on so many cores. */
  public static ArchiveSlicer forJob(Opener opener, List<ListedFile> files, int cores) {
    long total = files.stream().mapToLong(ListedFile::cost).sum();
    return new ArchiveSlicer(
        opener, cores == 1 ? total : Math.max(SMALLEST_SLICE, total / cores / SLICES_PER_CORE));
  }

  public boolean isWorthSlicing(ListedFile file) {
    return file.entry().size() / 2 >= sliceBytes
        && file.entry().kind() == Entry.Kind.FILE
        && opener.table() == null
        && Archive.isArchive(file.location())
        && !file.location().toLowerCase(Locale.ROOT).endsWith("gz");
  }

  /** An archive that cannot be opened stays whole, so that one task tries again and reports it. */
  public List<ListedFile> slice(ListedFile file) {
    long[] costs;
    try {
      costs = costsOfMembers(file);
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      return List.of(file);
    }
    double total = LongStream.of(costs).sum();
    long count = Math.min(MOST_SLICES, Math.round((double) file.entry().size() / sliceBytes));
    List<ListedFile> slices = new ArrayList<>();
    for (int end = 0; end < costs.length; ) {
      int first = end;
      long taken = 0;
      while (end < costs.length && taken < total / count) {
        taken += costs[end++];
      }
      long bytes = (long) (file.entry().size() * (taken / total));
      slices.add(
          new ListedFile(
              file.entry(),
              file.folderState(),
              null,
              0,
              new Slice(first, end, costs.length, bytes)));
    }
    return slices.size() > 1 ? slices : List.of(file);
  }

  private long[] costsOfMembers(ListedFile file) throws IOException {
    LongStream.Builder costs = LongStream.builder();
    try (Members members = opener.open(file)) {
      for (Member member = members.next(); member != null; member = members.next()) {
        ModelSource source = member.source();
        costs.add(ListedFile.OPENING_COST + (source == null ? 0 : source.size()));
      }
    }
    return costs.build().toArray();
  }
}
