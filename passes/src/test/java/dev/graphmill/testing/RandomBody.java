package dev.graphmill.testing;

import dev.graphmill.testing.RandomProgram.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One scope of a {@link RandomProgram}: the top level, a function, a branch or a loop's body. */
final class RandomBody {
  final RandomProgram program;
  final List<Value> values = new ArrayList<>();
  final int depth;
  StringBuilder text = new StringBuilder();

  /** A boolean that is only known when the program runs. */
  String predicate;

  /** The variable's handle or reference; null where it is out of reach. */
  String variable;

  boolean variableIsRef;
  boolean inFunction;

  /** What the next access to the variable waits for, as a control input; empty at first. */
  String lastAccess = "";

  /** The control input that ties a constant to its branch or frame; may be empty. */
  private final String anchor;

  RandomBody(RandomProgram program, int depth, String anchor) {
    this.program = program;
    this.depth = depth;
    this.anchor = anchor;
  }

  String add(String op, Object... parts) {
    String name = program.name();
    define(name, op, parts);
    return name;
  }

  void define(String name, String op, Object... parts) {
    text.append(name + " = " + op + "(");
    text.append(
        Stream.of(parts)
            .map(String::valueOf)
            .filter(part -> !part.isEmpty())
            .collect(Collectors.joining(", ")));
    text.append(")\n");
  }

  String constant(Object literal) {
    String name = add("Const", literal, anchor);
    return program.chance(6) ? add("Identity", name) : name;
  }

  Value recent() {
    return values.get(
        values.size()
            - 1
            - program.random.nextInt(Math.min(values.size(), program.chance(3) ? 99 : 3)));
  }

  /** Now and then, a control edge from an earlier node. */
  String someControl() {
    String source = recent().name();
    return program.chance(6) && !source.contains(":") && !source.startsWith("arg")
        ? "^" + source
        : "";
  }

  void grow(int steps) {
    RandomMath math = new RandomMath(this);
    RandomControlFlow flow = new RandomControlFlow(this);
    for (int step = 0; step < steps; step++) {
      int kind = program.random.nextInt(12);
      if (kind == 0 && variable != null) {
        values.add(readVariable());
      } else if (kind == 1 && variable != null) {
        String amount = add("Tanh", toScalar(recent()));
        lastAccess =
            "^"
                + add(
                    variableIsRef ? "AssignAdd" : "AssignAddVariableOp",
                    variable,
                    amount,
                    lastAccess);
      } else if (kind <= 3 && depth < 2) {
        values.add(flow.any());
      } else {
        values.add(math.any(recent()));
      }
    }
  }

  void declareVariable() {
    variableIsRef = program.chance(3);
    variable = add(variableIsRef ? "VariableV2" : "VarHandleOp", "shape=[], shared_name=v");
    define(program.initializer(), variableIsRef ? "Assign" : "AssignVariableOp", variable, "0.5");
  }

  /** A reference is read by a copy, since an Identity would see later writes. */
  Value readVariable() {
    String read =
        variableIsRef
            ? add("Mul", add("Identity", variable, lastAccess), constant("1.0"))
            : add("ReadVariableOp", variable, lastAccess);
    lastAccess = "^" + read;
    return new Value(read, List.of());
  }

  String toScalar(Value value) {
    return add(
        "Mean", value.name(), constant(IntStream.range(0, value.dims().size()).boxed().toList()));
  }

  /** A result of the given shape that depends on what this scope computed. */
  String resultLike(Value template) {
    List<Value> fitting =
        values.stream().filter(value -> value.dims().equals(template.dims())).toList();
    String base = fitting.get(program.random.nextInt(fitting.size())).name();
    return program.chance(3) ? base : add("Tanh", add("AddV2", base, toScalar(recent())));
  }
}
