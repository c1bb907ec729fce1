package dev.graphmill.io.mlir;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * When each node of a body runs: in which loop, and on which sides of which Switches. An island
 * runs as a whole, so only nodes with equal circumstances may share one.
 */
final class Circumstances {
  /**
   * Past this, a set of conditions is replaced by one that stands for it, so that time is linear.
   */
  private static final int MOST_CONDITIONS = 32;

  /** One thing that must hold for a node to run. */
  sealed interface Condition {}

  /** A Switch on this tensor took this port. */
  private record Side(Output predicate, int port, int ports) implements Condition {}

  /** The loop runs. What a loop variable's Enter gives is there only in the first round. */
  private record InLoop(String frame, boolean firstRound) implements Condition {}

  /** Holds when this node is alive, which is all that is known. */
  private record Alive(int node) implements Condition {}

  /** Holds when all of a numbered set do. */
  private record AllOf(int set) implements Condition {}

  /** A side effect that not every caller wants, or that may block, has run. */
  private record After(int node) implements Condition {}

  /** The circumstances of a node. */
  record Key(String frame, Set<Condition> conditions) {}

  private static final Key ALWAYS = new Key("", Set.of());

  private final Body body;
  private final Predicate<Output> isArgument;
  private final Key[] keys;
  private final Output[] copied;
  private final Map<String, String> outerFrames = new HashMap<>();
  private final Map<Set<Condition>, Integer> numberedSets = new HashMap<>();

  /**
   * The nodes that {@code standsApart} tells get a condition of their own, as does all after them.
   */
  Circumstances(Body body, Predicate<Output> isArgument, IntPredicate standsApart) {
    this.body = body;
    this.isArgument = isArgument;
    this.keys = new Key[body.size()];
    this.copied = new Output[body.size()];
    Arrays.fill(keys, ALWAYS);
    for (int node : body.topologicalOrder()) {
      if (body.is(node, Ops.IDENTITY) && body.dataInputCount(node) == 1) {
        copied[node] = original(body.input(node, 0));
      }
      Key key = body.is(node, Ops.MERGE) ? ofMerge(node) : ofInputs(node, 0);
      keys[node] = standsApart.test(node) ? with(key, new After(node)) : key;
    }
  }

  Key of(int node) {
    return keys[node];
  }

  private Output original(Output tensor) {
    return copied[tensor.node()] == null || isArgument.test(tensor)
        ? tensor
        : copied[tensor.node()];
  }

  private Key ofInputs(int node, int firstSlot) {
    Key key = ALWAYS;
    for (int slot = firstSlot; slot < body.inputCount(node); slot++) {
      key = union(key, ofEdge(body.input(node, slot)));
    }
    // This op runs even if its inputs are dead.
    return body.opName(node).equals("ControlTrigger")
        ? new Key(key.frame(), Set.of(new Alive(node)))
        : key;
  }

  private Key ofEdge(Output tensor) {
    int node = tensor.node();
    Key key = keys[node];
    if (isArgument.test(tensor)) {
      return ALWAYS;
    } else if (body.is(node, Ops.SWITCH)
        && tensor.port() != Body.CONTROL
        && body.dataInputCount(node) == 2) {
      return with(
          key, new Side(original(body.input(node, 1)), tensor.port(), body.outputCount(node)));
    } else if (body.is(node, Ops.ENTER)) {
      String frame = body.attrs(node).string("frame_name");
      outerFrames.putIfAbsent(frame, key.frame());
      Key inside = with(new Key(frame, key.conditions()), new InLoop(frame, false));
      return body.attrs(node).bool("is_constant") ? inside : with(inside, new InLoop(frame, true));
    } else if (body.is(node, Ops.EXIT)) {
      return without(
          new Key(outerFrames.getOrDefault(key.frame(), ""), key.conditions()),
          condition -> isOfLoop(condition, key.frame()));
    }
    return body.is(node, Ops.NEXT_ITERATION) ? with(key, new Alive(node)) : key;
  }

  private boolean isOfLoop(Condition condition, String frame) {
    return (condition instanceof InLoop loop && loop.frame().equals(frame))
        || (condition instanceof Side side
            && body.is(side.predicate().node(), Ops.LOOP_COND)
            && keys[side.predicate().node()].frame().equals(frame));
  }

  private Key ofMerge(int merge) {
    List<Key> ways = new ArrayList<>();
    for (Output input : body.dataInputs(merge)) {
      if (!body.isBackEdge(input.node(), merge)) {
        ways.add(ofEdge(input));
      }
    }
    Key all = ways.stream().reduce(ALWAYS, this::union);
    Key key;
    if (ways.size() < body.dataInputCount(merge)) {
      key = without(all, new InLoop(all.frame(), true)::equals);
    } else {
      Set<Condition> differing = new HashSet<>();
      ways.forEach(way -> differing.addAll(way.conditions()));
      differing.removeIf(
          condition ->
              condition instanceof After
                  || ways.stream().allMatch(way -> way.conditions().contains(condition)));
      key = without(all, differing::contains);
      boolean oneIsTaken =
          differing.isEmpty()
              || (areAllSides(differing)
                  && ways.stream()
                      .allMatch(
                          way ->
                              way.conditions().stream().filter(differing::contains).count() == 1));
      key = oneIsTaken ? key : with(key, new Alive(merge));
    }
    return body.hasControlInputs(merge)
        ? with(union(key, ofInputs(merge, body.dataInputCount(merge))), new Alive(merge))
        : key;
  }

  /** Whether these are all the ways that one predicate can go. */
  private static boolean areAllSides(Set<Condition> conditions) {
    return conditions.iterator().next() instanceof Side first
        && first.ports() == conditions.size()
        && conditions.stream()
            .allMatch(
                other ->
                    other instanceof Side side
                        && side.predicate().equals(first.predicate())
                        && side.ports() == first.ports());
  }

  private Key with(Key key, Condition condition) {
    return union(key, new Key(key.frame(), Set.of(condition)));
  }

  private static Key without(Key key, Predicate<Condition> unwanted) {
    return new Key(
        key.frame(),
        key.conditions().stream().filter(unwanted.negate()).collect(Collectors.toSet()));
  }

  private Key union(Key one, Key other) {
    String frame = one.frame().isEmpty() ? other.frame() : one.frame();
    if (one.conditions().containsAll(other.conditions())) {
      return frame.equals(one.frame()) ? one : new Key(frame, one.conditions());
    } else if (other.conditions().containsAll(one.conditions())) {
      return frame.equals(other.frame()) ? other : new Key(frame, other.conditions());
    }
    Set<Condition> both = new HashSet<>(one.conditions());
    both.addAll(other.conditions());
    return new Key(
        frame,
        both.size() <= MOST_CONDITIONS
            ? both
            : Set.of(new AllOf(numberedSets.computeIfAbsent(both, unused -> numberedSets.size()))));
  }
}
