package dev.graphmill.io.mlir.syntax;

import dev.graphmill.graph.Names;
import dev.graphmill.limits.Deadline;
import dev.graphmill.limits.Limits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads operations and regions: the generic form here, and the others through its helpers. */
final class OperationParser {
  /** A name that is about to be defined, for this many values. */
  record Binding(String name, int count, int offset) {}

  /** An argument of a region that the text declares before the region's brace. */
  record Argument(Binding binding, Value value) {}

  final Cursor in;
  final TypeParser types;
  final LocationParser locations;
  final AttributeParser attributes;
  final Scopes scopes;
  final Allowance allowance;

  private final PrintedForms printed = new PrintedForms(this);
  private int operations;

  OperationParser(Cursor in, Allowance allowance) {
    this.in = in;
    this.allowance = allowance;
    types = new TypeParser(in);
    locations = new LocationParser(in);
    attributes = new AttributeParser(in, types, locations, allowance);
    scopes = new Scopes(in);
  }

  Operation operation() {
    List<Binding> bindings = new ArrayList<>(2);
    int named = 0;
    if (in.peek() == '%') {
      do {
        int offset = in.offset();
        String name = in.markedName('%');
        int count = in.take(':') ? count() : 1;
        bindings.add(new Binding(name, count, offset));
        named += count;
      } while (in.take(','));
      in.expect('=');
    }
    Operation operation = in.peek() == '"' ? generic() : printed.read(named);
    if (!bindings.isEmpty() && named != operation.results.size()) {
      throw in.errorAt(
          bindings.get(0).offset(),
          "the op has " + operation.results.size() + " results, but " + named + " are named");
    }
    int first = 0;
    for (Binding binding : bindings) {
      scopes.define(
          binding.name(),
          operation.results.subList(first, first + binding.count()),
          binding.offset());
      first += binding.count();
    }
    return operation;
  }

  /** Reads a number of results. */
  int count() {
    long count = in.natural();
    allowance.chargeItems(count);
    return (int) count;
  }

  Operation start(String name, int offset) {
    // Islands and their yields become no nodes.
    if (!name.equals(ExecutorForms.ISLAND) && !name.equals(ExecutorForms.YIELD)) {
      Deadline.check();
      if (++operations > Limits.NODES) {
        throw Limits.tooManyNodes();
      }
    }
    return new Operation(name, offset);
  }

  /** Reads {@code "name"(operands) <{properties}> (regions) {attributes} : types loc}. */
  Operation generic() {
    int offset = in.offset();
    String name = in.quotedWord();
    if (name.isEmpty() || name.endsWith(".")) {
      throw in.errorAt(offset, "the op has no name");
    }
    Operation operation = start(PrintedForms.currentName(name), offset);
    bracketedOperands(operation);
    if (in.peek() == '[') { // The blocks that it branches to.
      in.skipBrackets();
    }
    if (in.take('<')) {
      attributes.dictionary(operation.attributes);
      in.expect('>');
    }
    if (in.take('(')) {
      in.listUntil(')', () -> operation.regions.add(region(List.of())));
    }
    attributes.optionalDictionary(operation.attributes);
    signature(operation);
    operation.location = locations.optional();
    return operation;
  }

  void bracketedOperands(Operation operation) {
    in.expect('(');
    in.listUntil(')', () -> operation.operands.add(scopes.use()));
  }

  /** Reads one operand or more. */
  void operands(Operation operation) {
    do {
      operation.operands.add(scopes.use());
    } while (in.take(','));
  }

  /** Reads {@code : (operand types) -> result types}. */
  void signature(Operation operation) {
    in.expect(':');
    int offset = in.offset();
    TypeParser.Signature signature = types.signature();
    checkOperands(operation, signature.inputs(), offset);
    operation.addResults(signature.results());
  }

  /** Attributes are derived from the operands' types, so a use must agree with the definition. */
  void checkOperands(Operation operation, List<Type> stated, int offset) {
    if (stated.size() != operation.operands.size()) {
      throw in.errorAt(
          offset,
          "the op has "
              + operation.operands.size()
              + " operands, but "
              + stated.size()
              + " types for them");
    }
    for (int index = 0; index < stated.size(); index++) {
      Value operand = operation.operands.get(index);
      String element = stated.get(index).element();
      if (operand.type.element().isEmpty()) {
        operand.type = stated.get(index);
      } else if (!operand.type.element().equals(element)) {
        throw in.errorAt(
            offset,
            "operand %d holds %s, not %s"
                .formatted(
                    index, Names.shortened(operand.type.element()), Names.shortened(element)));
      }
    }
  }

  Region region(List<Argument> declared) {
    in.descend();
    in.expect('{');
    scopes.open();
    List<Value> arguments = new ArrayList<>(0);
    declared.forEach(argument -> define(argument, arguments));
    List<Operation> body = new ArrayList<>();
    int blocks = 0;
    while (!in.take('}')) {
      if (in.peek() == '^') {
        blocks++;
        in.markedName('^');
        if (in.take('(')) {
          in.listUntil(')', () -> define(argument(new HashMap<>()), arguments));
        }
        in.expect(':');
      } else if (in.peek() == Cursor.END) {
        throw in.expected("'}'");
      } else {
        blocks = Math.max(1, blocks);
        body.add(operation());
      }
    }
    scopes.close();
    in.ascend();
    return new Region(arguments, body, blocks);
  }

  /** Reads {@code %name: type {attributes} loc}. */
  Argument argument(Map<String, Attribute> itsAttributes) {
    int offset = in.offset();
    Binding binding = new Binding(in.markedName('%'), 1, offset);
    in.expect(':');
    Value value = new Value(types.type(), offset);
    attributes.optionalDictionary(itsAttributes);
    value.location = locations.optional();
    return new Argument(binding, value);
  }

  private void define(Argument argument, List<Value> arguments) {
    scopes.define(
        argument.binding().name(), List.of(argument.value()), argument.binding().offset());
    arguments.add(argument.value());
  }
}
