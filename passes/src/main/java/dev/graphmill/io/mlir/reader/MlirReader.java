package dev.graphmill.io.mlir.reader;

import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.TextProtos;
import dev.graphmill.io.mlir.syntax.Allowance;
import dev.graphmill.io.mlir.syntax.Cursor;
import dev.graphmill.io.mlir.syntax.Operation;
import dev.graphmill.io.mlir.syntax.TextPart;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.List;

/** Reads MLIR text as graphs, one for each module. */
public final class MlirReader {
  private MlirReader() {}

  /**
   * The graphs in file order.
   *
   * @throws GraphException with the line and the column, if the text is no MLIR
   */
  public static List<ModelGraph> read(Span file) {
    Span text = TextProtos.withoutByteOrderMark(file);
    Cursor in = new Cursor(text, text.start());
    Allowance allowance = new Allowance(text.length());
    List<ModelGraph> graphs = new ArrayList<>();
    for (int start = text.start(); in.peek() != Cursor.END; ) {
      TextPart part = TextPart.read(text, start, in, allowance);
      List<Operation> modules = modulesOf(part);
      if (modules.isEmpty() && !part.operations().isEmpty()) {
        graphs.add(
            new ModuleReader(text, in, part, allowance).read(null, part.operations(), part.text()));
      }
      for (int index = 0; index < modules.size(); index++) {
        Operation module = modules.get(index);
        ModuleReader reader = new ModuleReader(text, in, part, allowance);
        if (modules.size() > 1 || part.operations().size() > 1) {
          // They share their aliases, so none can be written without the others.
          reader.gap(() -> "It has no `// -----` line between itself and another module or op");
        }
        graphs.add(reader.read(module, bodyOf(module), index == 0 ? part.text() : Span.EMPTY));
      }
      if (!modules.isEmpty() && !part.operations().stream().allMatch(MlirReader::isModule)) {
        ModuleReader rest = new ModuleReader(text, in, part, allowance);
        rest.gap(() -> "It is made of the ops that stand beside a module");
        graphs.add(rest.read(null, part.operations(), Span.EMPTY));
      }
      start = part.text().end();
    }
    if (graphs.isEmpty()) {
      throw new GraphException(
          ErrorCode.EMPTY_FILE, "The file is empty but for comments or aliases");
    }
    return graphs;
  }

  static boolean isModule(Operation operation) {
    return operation.name().equals(Operation.MODULE);
  }

  private static List<Operation> bodyOf(Operation module) {
    return module.regions().stream().flatMap(region -> region.operations().stream()).toList();
  }

  /** Outer modules first. */
  private static List<Operation> modulesOf(TextPart part) {
    List<Operation> modules =
        new ArrayList<>(part.operations().stream().filter(MlirReader::isModule).toList());
    for (int index = 0; index < modules.size(); index++) {
      bodyOf(modules.get(index)).stream().filter(MlirReader::isModule).forEach(modules::add);
    }
    return modules;
  }
}
