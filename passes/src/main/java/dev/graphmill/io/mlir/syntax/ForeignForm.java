package dev.graphmill.io.mlir.syntax;

import dev.graphmill.wire.Span;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Passes over the printed form of an op of another dialect. Only that dialect knows its grammar, so
 * this goes by how MLIR lays text out: the op ends with its line, unless a bracket is open. It
 * finds the operands and the regions, which is enough to count and draw the op.
 */
final class ForeignForm {
  /** The attribute that keeps the rest of the op's text, so that two ops can be compared. */
  private static final String PRINTED = "printed";

  private static final Set<String> BARE_OPS =
      Set.of("return", "call", "func", "module", "br", "cond_br");

  private final OperationParser parser;
  private final Cursor in;
  private final Operation operation;
  private final StringBuilder text = new StringBuilder();

  /** Names that were not defined where they stood, and so must be arguments of the regions. */
  private final Map<String, OperationParser.Binding> declared = new LinkedHashMap<>();

  private int openBrackets;

  ForeignForm(OperationParser parser, Operation operation) {
    this.parser = parser;
    this.in = parser.in;
    this.operation = operation;
  }

  void read(int results) {
    // Every op has a dialect, but for a few old ones. This also keeps prose from passing for ops.
    if (operation.name.indexOf('.') < 0 && results == 0 && !BARE_OPS.contains(operation.name)) {
      in.moveTo(operation.offset);
      throw in.expected("an op");
    }
    if (operation.name.startsWith("tf.")) {
      throw in.errorAt(operation.offset, "the name of an op of the tf dialect must be in quotes");
    }
    while (openBrackets > 0 || !hasEnded()) {
      step();
    }
    operation.attributes.put(PRINTED, new Attribute.Text(Span.of(text.toString())));
    operation.addResults(Collections.nCopies(results, Type.UNKNOWN));
  }

  private boolean hasEnded() {
    int next = in.peek();
    if (next == Cursor.END || next == '}') {
      return true;
    } else if (!in.startsLine()) {
      return false;
    } else if (!Cursor.isWordStart(next)) {
      return "%\"^#!".indexOf(next) >= 0 || in.sees("{-#");
    }
    // A line that starts with a keyword goes on, as the "cond" of a loop does.
    int start = in.offset();
    String word = in.word("an op");
    in.moveTo(start);
    return word.indexOf('.') >= 0 || BARE_OPS.contains(word);
  }

  private void step() {
    int next = in.peek();
    if (next == Cursor.END) {
      throw in.expected("a closing bracket");
    } else if (next == '%') {
      value();
    } else if (next == '{' && opensRegion()) {
      operation.regions.add(parser.region(arguments()));
    } else if (in.sees("loc(")) {
      operation.location = parser.locations.optional();
    } else {
      openBrackets += "([{".indexOf(next) >= 0 ? 1 : ")]}".indexOf(next) >= 0 ? -1 : 0;
      if (openBrackets < 0) {
        throw in.errorAt(in.offset(), "this bracket closes none that is open");
      }
      text.append(in.anyToken());
    }
  }

  private void value() {
    int offset = in.offset();
    String name = in.markedName('%');
    Value value = parser.scopes.find(name, offset);
    if (value != null) {
      operation.operands.add(value);
    } else {
      declared.putIfAbsent(name, new OperationParser.Binding(name, 1, offset));
    }
    text.append('%');
  }

  private List<OperationParser.Argument> arguments() {
    parser.allowance.chargeItems(declared.size());
    return declared.values().stream()
        .map(
            binding ->
                new OperationParser.Argument(binding, new Value(Type.UNKNOWN, binding.offset())))
        .toList();
  }

  /** Whether the brace is followed by an op, and not by the key of a dictionary. */
  private boolean opensRegion() {
    int brace = in.offset();
    in.expect('{');
    boolean region = in.peek() == '%' || in.peek() == '^';
    if (in.peek() == '"') {
      in.string();
      region = in.peek() == '(';
    } else if (Cursor.isWordStart(in.peek())) {
      boolean ownLine = in.startsLine();
      in.word("an op");
      region = in.peek() == '%' || (ownLine && in.peek() != '=' && in.peek() != ',');
    }
    in.moveTo(brace);
    return region;
  }
}
