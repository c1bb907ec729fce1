package dev.graphmill.warehouse;

import static java.util.Objects.requireNonNull;

import dev.graphmill.schemas.RowSink;
import dev.graphmill.schemas.RunTables;
import dev.graphmill.storage.ParquetRows;
import dev.graphmill.storage.Storage;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A row of the {@code files} table. */
public record FileRow(
    String path,
    String relativePath,
    String source,
    long bytes,
    @Nullable String skipped,
    @Nullable String stamp,
    @Nullable String folderState,
    @Nullable String optimizedFile)
    implements Serializable {
  private static final List<String> COLUMNS =
      List.of(
          "path",
          "relative_path",
          "source",
          "bytes",
          "skipped",
          "stamp",
          "folder_state",
          "optimized_file");

  /** Reads one part of the table. */
  public static void read(Storage storage, String part, Consumer<FileRow> each) throws IOException {
    ParquetRows.forEach(storage, part, COLUMNS, row -> each.accept(of(row)));
  }

  public static FileRow of(@Nullable Object[] row) {
    return new FileRow(
        (String) requireNonNull(row[0]),
        (String) requireNonNull(row[1]),
        (String) requireNonNull(row[2]),
        (Long) requireNonNull(row[3]),
        (String) row[4],
        (String) row[5],
        (String) row[6],
        (String) row[7]);
  }

  public void writeTo(RowSink sink) {
    sink.add(
        RunTables.FILES,
        new Object[] {
          path, relativePath, source, bytes, skipped, stamp, folderState, optimizedFile
        });
  }

  /** The run that holds this file's optimized bytes, if any does. */
  public @Nullable String optimizedRun() {
    return optimizedFile == null ? null : optimizedFile.substring(0, optimizedFile.indexOf('/'));
  }
}
