package dev.graphmill.testing;

import dev.graphmill.testing.RandomProgram.Value;
import java.util.ArrayList;
import java.util.List;

/** The branches, loops and calls of a {@link RandomProgram}. */
final class RandomControlFlow {
  private final RandomBody outer;
  private final RandomProgram program;

  RandomControlFlow(RandomBody outer) {
    this.outer = outer;
    this.program = outer.program;
  }

  Value any() {
    Value x = outer.recent();
    Value y = outer.recent();
    String name =
        switch (program.random.nextInt(outer.inFunction ? 3 : 5)) {
          case 0 -> call(x, y);
          case 1 -> conditional(x, y);
          case 2 -> loop(x, y);
          case 3 -> switches(x, y);
          default -> frame(x, y);
        };
    return new Value(name, x.dims());
  }

  private String somePredicate() {
    return program.chance(2) ? outer.predicate : outer.constant(program.random.nextBoolean());
  }

  private boolean passesVariable() {
    return outer.variable != null && !outer.variableIsRef;
  }

  private String parameters() {
    return "arg0: float, arg1: float, arg2: bool" + (passesVariable() ? ", arg3: resource" : "");
  }

  private String arguments(Value x, Value y) {
    return x.name()
        + ", "
        + y.name()
        + ", "
        + outer.predicate
        + (passesVariable() ? ", " + outer.variable : "");
  }

  private RandomBody functionBody(Value x, Value y) {
    RandomBody inner = new RandomBody(program, outer.depth + 1, "");
    inner.inFunction = true;
    inner.values.addAll(List.of(new Value("arg0", x.dims()), new Value("arg1", y.dims())));
    inner.predicate = "arg2";
    inner.variable = passesVariable() ? "arg3" : null;
    inner.grow(program.random.nextInt(5));
    return inner;
  }

  private String define(String parameters, RandomBody inner, String results) {
    String name = "f" + program.name();
    program.library.append(
        "def %s(%s) {\n%sreturn %s %s }\n"
            .formatted(name, parameters, inner.text, results, inner.lastAccess));
    return name;
  }

  /** Sometimes there is a twin, under another name. */
  private List<String> functions(Value x, Value y) {
    RandomBody inner = functionBody(x, y);
    String results = inner.resultLike(x) + ", " + inner.resultLike(x);
    String first = define(parameters(), inner, results);
    return List.of(first, program.chance(3) ? define(parameters(), inner, results) : first);
  }

  private String invoke(String op, String inputs, String attrs) {
    String node = outer.add(op, inputs, passesVariable() ? outer.lastAccess : "", attrs);
    outer.lastAccess = passesVariable() ? "^" + node : outer.lastAccess;
    return node;
  }

  private String call(Value x, Value y) {
    List<String> functions = functions(x, y);
    String result =
        invoke("StatefulPartitionedCall", arguments(x, y), "f=" + functions.get(0))
            + program.pick("", ":1");
    if (program.chance(3)) {
      result =
          invoke(
              "StatefulPartitionedCall",
              arguments(new Value(result, x.dims()), y),
              "f=" + functions.get(1));
    }
    return result;
  }

  private String conditional(Value x, Value y) {
    String branches =
        "then_branch=" + functions(x, y).get(0) + ", else_branch=" + functions(x, y).get(0);
    return invoke("If", somePredicate() + ", " + arguments(x, y), branches)
        + program.pick("", ":1");
  }

  private String loop(Value x, Value y) {
    String parameters = "argi: int32, " + parameters();
    RandomBody test = new RandomBody(program, outer.depth + 1, "");
    String condition =
        define(parameters, test, test.add("Less", "argi", program.random.nextInt(3)));
    RandomBody inner = functionBody(x, y);
    String results =
        String.join(
            ", ",
            inner.add("AddV2", "argi", 1),
            inner.resultLike(x),
            inner.resultLike(y),
            passesVariable() ? "arg2, arg3" : "arg2");
    String step = define(parameters, inner, results);
    return invoke(
            "While",
            outer.constant(0) + ", " + arguments(x, y),
            "cond=" + condition + ", body=" + step)
        + ":1";
  }

  private RandomBody nested(String pivot) {
    RandomBody inner = new RandomBody(program, outer.depth + 1, "^" + pivot);
    inner.text = outer.text;
    return inner;
  }

  private String switches(Value x, Value y) {
    String predicate = somePredicate();
    List<String> gates = new ArrayList<>();
    for (String input :
        List.of(x.name(), y.name(), outer.predicate, String.valueOf(outer.variable))) {
      gates.add(
          gates.size() < 3 || passesVariable() ? outer.add("Switch", input, predicate) : null);
    }
    List<String> results = new ArrayList<>();
    for (String port : List.of(":0", ":1")) {
      RandomBody branch = nested(outer.add("Identity", gates.get(2) + port));
      branch.values.addAll(
          List.of(
              new Value(gates.get(0) + port, x.dims()), new Value(gates.get(1) + port, y.dims())));
      branch.predicate = gates.get(2) + port;
      branch.variable = passesVariable() ? gates.get(3) + port : null;
      branch.lastAccess = passesVariable() ? outer.lastAccess : "";
      branch.grow(program.random.nextInt(4));
      String result = branch.resultLike(x);
      results.add(
          branch.lastAccess.isEmpty() ? result : branch.add("Identity", result, branch.lastAccess));
    }
    String merge = outer.add("Merge", results.get(0), results.get(1));
    outer.lastAccess = passesVariable() ? "^" + merge : outer.lastAccess;
    return program.chance(6)
        ? outer.add("AddV2", merge, outer.add("Cast", merge + ":1", "DstT=float"))
        : merge;
  }

  private String frame(Value x, Value y) {
    String frame = "frame_name=" + program.name();
    String nextCount = program.name();
    String nextValue = program.name();
    String count = outer.add("Merge", outer.add("Enter", outer.constant(0), frame), nextCount);
    String value = outer.add("Merge", outer.add("Enter", x.name(), frame), nextValue);
    String more =
        outer.add(
            "LoopCond",
            outer.add("Less", count, nested(count).constant(program.random.nextInt(3))));
    String pivot = outer.add("Identity", outer.add("Switch", count, more) + ":1");
    String gate = outer.add("Switch", value, more);
    RandomBody step = nested(pivot);
    String invariant =
        outer.add("Identity", outer.add("Enter", y.name(), frame, "is_constant=true"), "^" + pivot);
    step.values.addAll(List.of(new Value(gate + ":1", x.dims()), new Value(invariant, y.dims())));
    step.predicate =
        outer.add(
            "Identity",
            outer.add("Enter", outer.predicate, frame, "is_constant=true"),
            "^" + pivot);
    step.grow(program.random.nextInt(4));
    outer.define(nextCount, "NextIteration", step.add("AddV2", pivot, step.constant(1)));
    outer.define(nextValue, "NextIteration", step.resultLike(x));
    return outer.add("Exit", gate);
  }
}
