package dev.graphmill.schemas;

import static dev.graphmill.schemas.Column.big;
import static dev.graphmill.schemas.Column.text;

import java.util.List;

/** The tables that a job writes about its own work. */
public final class RunTables {
  public static final Table FILES =
      new Table(
          "files",
          "One row per file that was opened, and per entry of an archive. Always written.",
          List.of(
              Table.PATH,
              text("relative_path", "Its place under the inputs, which `export` mirrors."),
              text("source", "The file in storage: `path` itself, or the archive that holds it."),
              big("bytes", "Size as stored."),
              text("skipped", "The kind of file, when it is neither a graph nor an error.")
                  .orNull(),
              text("stamp", "What `--incremental` compares; null when the file must be read again.")
                  .orNull(),
              text(
                      "folder_state",
                      "A hash of the sizes and times of a SavedModel's variables and assets, or of the archive. `export` compares it.")
                  .orNull(),
              text("optimized_file", "The Parquet file under `runs/` with its rewritten bytes.")
                  .orNull()));

  private RunTables() {}
}
