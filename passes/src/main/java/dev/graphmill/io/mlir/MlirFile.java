package dev.graphmill.io.mlir;

import static java.util.Objects.requireNonNull;

import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A model file as MLIR text: one module for each graph, without the container around it. */
public final class MlirFile {
  private static final Span SEPARATOR = Span.of("\n// -----\n\n");

  private MlirFile() {}

  /**
   * The feeds and fetches become the arguments and results of the entry function. A graph that was
   * read from MLIR keeps its own in place of a list that is empty.
   */
  public static Span write(
      ModelFile file, List<String> feeds, List<String> fetches, Islands islands) {
    return join(
        file.graphs(),
        model -> model.gap() == null ? MlirModule.write(model, feeds, fetches, islands) : null);
  }

  /** Writes the modules that have changed, and copies the text of the others. */
  public static Span writeEdited(List<ModelGraph> modules) {
    return join(
        modules,
        model ->
            model.isEdited()
                ? MlirModule.write(model, List.of(), List.of(), Islands.SINGLE)
                : null);
  }

  /** The writer gives null for a module to copy, whose text has its own separator. */
  private static Span join(List<ModelGraph> models, Function<ModelGraph, @Nullable String> writer) {
    WireWriter out = new WireWriter();
    for (ModelGraph model : models) {
      String text = writer.apply(model);
      if (text == null) {
        out.raw(requireNonNull(model.mlir()).text());
      } else {
        out.raw(out.size() == 0 ? Span.EMPTY : SEPARATOR).raw(Span.of(text));
      }
    }
    return Span.of(out.toArray());
  }
}
