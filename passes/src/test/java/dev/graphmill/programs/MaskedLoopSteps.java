package dev.graphmill.programs;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Masked recurrent layers, with padding on either side and holes, and loops that are nearly one.
 */
final class MaskedLoopSteps {
  private static final List<String> PARAMETERS =
      List.of(
          "time: int32",
          "most: int32",
          "out: variant",
          "h: float",
          "in: variant",
          "masks: variant",
          "pad: float");

  private final Scope scope;
  private final Draft draft;

  MaskedLoopSteps(Scope scope) {
    this.scope = scope;
    this.draft = scope.draft;
  }

  Value any() {
    int steps = draft.between(1, 8);
    int rows = draft.between(1, 2);
    Value x = scope.like(List.of(steps, rows, 2));
    int first = draft.below(steps + 1);
    int end = draft.between(first, steps);
    String bits =
        IntStream.range(0, steps * rows)
            .mapToObj(
                at -> at / rows >= first && at / rows < end && !draft.chance(3) ? "2.0" : "-2.0")
            .collect(Collectors.joining(",", "float[%d,%d,1]{".formatted(steps, rows), "}"));
    String mask =
        scope.add(
            "Greater",
            scope.add("AddV2", scope.constant(bits), scope.toScalar(x)),
            scope.constant("0.0"));
    String length =
        draft.chance(2)
            ? scope.constant(steps)
            : scope.add("GatherV2", scope.add("Shape", x), scope.constant(0), scope.constant(0));
    boolean onlyLast = draft.chance(3);
    String items = scope.constant(List.of(-1, 2));
    List<String> inputs =
        List.of(
            scope.constant(0),
            length,
            scope.add("TensorListReserve", items, onlyLast ? scope.constant(1) : length),
            scope.like(List.of(draft.pick(1, rows), 2)).name(),
            scope.add("TensorListFromTensor", x, items),
            scope.add("TensorListFromTensor", mask, scope.constant(List.of(-1, 1))),
            scope.constant(draft.numbers(List.of(1, 2))));
    Scope test = scope.function(true);
    String loop =
        scope.compute(
            "While",
            inputs,
            "cond=" + define(test, List.of(test.add("Less", "time", "most"))),
            "body=" + step(onlyLast),
            draft.chance(4) ? "" : "_lower_using_switch_merge=true");
    scope.offer(new Value(loop + ":3", List.of(rows, 2)));
    return new Value(
        scope.compute("TensorListStack", loop + ":2", items),
        List.of(onlyLast ? 1 : steps, rows, 2));
  }

  private String step(boolean onlyLast) {
    Scope body = scope.function(true);
    String item = body.add("TensorListGetItem", "in", draft.chance(15) ? 0 : "time", "[-1, 2]");
    String mask = body.add("TensorListGetItem", "masks", "time", "[-1, 1]", "element_dtype=bool");
    mask = draft.chance(2) ? body.add("Tile", mask, "[1, 1]") : mask;
    String sum = body.add("AddV2", body.add("MatMul", item, draft.numbers(List.of(2, 2))), "h");
    String made =
        body.add(
            "Tanh",
            draft.chance(12)
                ? body.add("AddV2", sum, body.add("Cast", "time", "DstT=float"))
                : sum);
    String hidden =
        body.add(
            "SelectV2",
            draft.chance(15) ? body.add("LogicalNot", mask) : mask,
            made,
            draft.pick("h", "h", "h", "h", "pad", sum));
    String shown = body.add("SelectV2", mask, made, draft.pick("pad", "pad", "h", "h", item));
    return define(
        body,
        List.of(
            body.add("AddV2", "time", 1),
            "most",
            body.add("TensorListSetItem", "out", onlyLast ? 0 : "time", shown),
            hidden,
            "in",
            "masks",
            "pad"));
  }

  private String define(Scope function, List<String> results) {
    String name = "masked" + draft.functions.size();
    draft.functions.add(new Block(name, PARAMETERS, function.statements, results, List.of()));
    return name;
  }
}
