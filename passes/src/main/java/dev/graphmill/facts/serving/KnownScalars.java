package dev.graphmill.facts.serving;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.DoubleStream;
import org.tensorflow.proto.DataType;

/** The flags and rates that are the same in every run with certain feeds. */
public final class KnownScalars {
  private static final int MOST_STEPS = 64;
  private static final OpSet PASSES_ON =
      OpSet.of("PlaceholderWithDefault", "Squeeze", "Reshape", "StopGradient")
          .union(Ops.IDENTITY, Ops.ENTER, Ops.SWITCH);

  private record Place(Body body, Output tensor) {}

  private final Set<Output> feeds;
  private final Map<Place, OptionalDouble> known = new HashMap<>();

  KnownScalars(Set<Output> feeds) {
    this.feeds = feeds;
  }

  /**
   * The value of a node's input, with 1 for true. Empty if it is not known, or is no one number.
   */
  public OptionalDouble input(Body body, int node, int slot) {
    return input(body, node, slot, 0);
  }

  public OptionalDouble of(Body body, Output tensor) {
    return of(body, tensor, 0);
  }

  private OptionalDouble input(Body body, int node, int slot, int steps) {
    return slot < body.dataInputCount(node)
        ? of(body, body.input(node, slot), steps + 1)
        : OptionalDouble.empty();
  }

  private OptionalDouble of(Body body, Output tensor, int steps) {
    if (steps > MOST_STEPS || (body.function() == null && feeds.contains(tensor))) {
      return OptionalDouble.empty();
    }
    Place place = new Place(body, tensor);
    // A cycle finds this entry, and ends there.
    OptionalDouble value = known.putIfAbsent(place, OptionalDouble.empty());
    if (value == null) {
      value = evaluate(body, tensor.node(), steps);
      known.put(place, value);
    }
    return value;
  }

  private OptionalDouble evaluate(Body body, int node, int steps) {
    if (body.is(node, Ops.CONST)) {
      Tensor value = body.attrs(node).tensor("value", Double.BYTES);
      boolean isNumber =
          value != null
              && value.size() == 1
              && (DataTypes.isFloating(value.dtype())
                  || Types.isIndex(value.dtype())
                  || value.dtype() == DataType.DT_BOOL);
      return isNumber
          ? OptionalDouble.of(requireNonNull(value).getDouble(0))
          : OptionalDouble.empty();
    }
    if (body.is(node, Ops.ARGUMENT)) {
      return argument(body, node, steps);
    }
    OptionalDouble first = input(body, node, 0, steps);
    if (first.isEmpty() || body.is(node, PASSES_ON)) {
      return first;
    }
    double x = first.getAsDouble();
    DoubleStream second = input(body, node, 1, steps).stream();
    return switch (body.opName(node)) {
      case "LogicalNot" -> OptionalDouble.of(1 - x);
      case "Cast" ->
          x == 0 || x == 1 || DataTypes.isFloating(body.attrs(node).type("DstT"))
              ? first
              : OptionalDouble.empty();
      case "Sub" -> second.map(y -> x - y).findAny();
      case "Mul" -> second.map(y -> x * y).findAny();
      case "RealDiv" -> second.map(y -> x / y).findAny();
      case "Equal" -> second.map(y -> x == y ? 1 : 0).findAny();
      case "Greater" -> second.map(y -> x > y ? 1 : 0).findAny();
      case "Less" -> second.map(y -> x < y ? 1 : 0).findAny();
      default -> OptionalDouble.empty();
    };
  }

  /** Known if all callers pass one value. */
  private OptionalDouble argument(Body body, int argument, int steps) {
    Set<OptionalDouble> passed = new HashSet<>();
    for (Site call : CallGraph.of(body.graph()).sites(requireNonNull(body.function()))) {
      int slot = body.position(argument) + Functions.firstArgumentSlot(call.body(), call.node());
      boolean passesOnce =
          !call.body().is(call.node(), Ops.WHILE)
              && !Functions.runBy(call.body(), call.node()).isEmpty();
      passed.add(
          passesOnce ? input(call.body(), call.node(), slot, steps) : OptionalDouble.empty());
    }
    return passed.size() == 1 ? passed.iterator().next() : OptionalDouble.empty();
  }
}
