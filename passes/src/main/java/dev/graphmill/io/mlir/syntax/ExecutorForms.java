package dev.graphmill.io.mlir.syntax;

import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** Reads the printed form of one op of the {@code tf_executor} dialect. */
final class ExecutorForms {
  static final String ISLAND = "tf_executor.island";
  static final String YIELD = "tf_executor.yield";
  static final String FETCH = "tf_executor.fetch";

  private final OperationParser parser;
  private final Cursor in;
  private final Operation operation;

  ExecutorForms(OperationParser parser, Operation operation) {
    this.parser = parser;
    this.in = parser.in;
    this.operation = operation;
  }

  /** Reads what follows the name. Returns false, and reads nothing, for any other op. */
  boolean read() {
    switch (operation.name) {
      case "tf_executor.graph" -> body(parser.region(List.of()), FETCH);
      case ISLAND -> island();
      case "tf_executor.Switch" -> operandsAndTypes(data -> List.of(data, data, Type.CONTROL));
      case "tf_executor.Merge" ->
          operandsAndTypes(data -> List.of(data, Type.scalar("i32"), Type.CONTROL));
      case "tf_executor.Exit", "tf_executor.LoopCond" ->
          operandsAndTypes(data -> List.of(data, Type.CONTROL));
      case "tf_executor._SwitchN" -> switchN();
      case "tf_executor.Enter" -> enter();
      case "tf_executor.NextIteration.Source" ->
          types(data -> List.of(data, Type.TOKEN, Type.CONTROL));
      case "tf_executor.NextIteration.Sink" -> {
        in.expect('[');
        parser.operands(operation);
        in.expect(']');
        operandsAndTypes(data -> List.of());
      }
      case "tf_executor.ControlTrigger" -> {
        if (in.peek() == '%' && !in.startsLine()) {
          parser.operands(operation);
        }
        operation.addResults(List.of(Type.CONTROL));
      }
      default -> {
        return false;
      }
    }
    parser.attributes.optionalDictionary(operation.attributes);
    return true;
  }

  private void island() {
    if (in.peek() == '(') {
      parser.bracketedOperands(operation);
    }
    if (in.takeWord("wraps")) {
      Operation wrapped = parser.generic();
      Operation yield = parser.start(YIELD, wrapped.offset);
      yield.operands.addAll(wrapped.results);

      body(new Region(List.of(), List.of(wrapped, yield), 1), YIELD);
    } else {
      body(parser.region(List.of()), YIELD);
    }
    operation.addResults(List.of(Type.CONTROL));
  }

  /** The results are the tensors that the region ends with. An empty ending may be left out. */
  private void body(Region region, String terminator) {
    operation.regions.add(region);
    List<Operation> body = region.operations();
    if (!body.isEmpty() && body.get(body.size() - 1).name.equals(terminator)) {
      for (Value value : body.get(body.size() - 1).operands) {
        if (!value.type.isControl()) {
          operation.addResults(List.of(value.type));
        }
      }
    }
  }

  private void switchN() {
    parser.operands(operation);
    in.expect("of");
    int outputs = parser.count();
    if (in.peek() == '(') {
      parser.bracketedOperands(operation);
    }
    types(data -> Collections.nCopies(outputs, data));
    operation.addResults(List.of(Type.CONTROL));
  }

  private void enter() {
    parser.operands(operation);
    in.expect("frame");
    operation.attributes.put("frame_name", new Attribute.Text(in.string()));
    if (in.takeWord("parallel_iterations")) {
      operation.attributes.put(
          "parallel_iterations", new Attribute.Numeral(in.number(), Type.scalar("i64")));
    }
    operation.attributes.put("is_constant", new Attribute.Flag(in.takeWord("constant")));
    types(data -> List.of(data, Type.CONTROL));
  }

  private void operandsAndTypes(Function<Type, List<Type>> resultsFor) {
    parser.operands(operation);
    types(resultsFor);
  }

  /** Reads a whole signature, or only the type of the data, from which the results follow. */
  private void types(Function<Type, List<Type>> resultsFor) {
    in.expect(':');
    operation.addResults(
        in.peek() == '('
            ? parser.types.signature().results()
            : resultsFor.apply(parser.types.type()));
  }
}
