package dev.graphmill.cli;

import dev.graphmill.engine.Mill;
import dev.graphmill.engine.MillPlan;
import dev.graphmill.engine.Outcome;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelSource;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.RowBuffer;
import dev.graphmill.schemas.Table;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.verify.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One local model, processed without Spark, with its tables' rows kept in memory. */
final class SingleFile {
  private final RowBuffer rows = new RowBuffer();
  private final Outcome outcome;

  SingleFile(Path file, MillPlan plan, Endpoints endpoints) throws IOException {
    this(file, plan, endpoints, null);
  }

  SingleFile(Path file, MillPlan plan, Endpoints endpoints, @Nullable Samples samples)
      throws IOException {
    try {
      outcome = new Mill(plan).processGraphs(ModelSource.of(file), endpoints, samples, rows);
    } catch (GraphException e) {
      throw new GraphException(e.code(), file + ": " + e.detail(), e);
    }
  }

  /** The model file for a path, which may be a SavedModel's folder. */
  static Path locate(Path typed) throws IOException {
    // A shell names its pipes /dev/stdin and /dev/fd/N. Any other may have no writer, and block.
    if (Files.exists(typed)
        && !typed.startsWith("/dev")
        && Files.readAttributes(typed, BasicFileAttributes.class).isOther()) {
      throw new UsageException(typed + " is a pipe, socket or device, and not a file.");
    }
    if (!Files.isDirectory(typed)) {
      return typed;
    }
    for (String name :
        List.of(
            "saved_model.pb",
            "saved_model.pbtxt",
            "saved_model.cpb",
            "model.json",
            "model.weights.h5")) {
      if (Files.exists(typed.resolve(name))) {
        return typed.resolve(name);
      }
    }
    throw new UsageException(
        typed + " is a folder with no saved_model.pb. `graphmill scan` reads folders.");
  }

  Outcome outcome() {
    return outcome;
  }

  <R extends Record> List<R> rows(Table<R> table) {
    return rows.rows(table);
  }

  /** A table's rows by column name, for printing. */
  <R extends Record> List<Map<String, @Nullable Object>> records(Table<R> table) {
    return rows(table).stream().map(table::byName).toList();
  }

  /** Each error, as {@code [CODE] message}. */
  List<String> errors() {
    return outcome.faults().stream()
        .map(fault -> "[" + fault.code() + "] " + fault.getMessage())
        .toList();
  }
}
