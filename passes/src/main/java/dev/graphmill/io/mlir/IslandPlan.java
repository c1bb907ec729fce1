package dev.graphmill.io.mlir;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Output;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.Ops;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Groups the nodes of a body into few islands, in an order in which they can be written.
 *
 * <p>An island takes every node that is ready and has the same {@link Circumstances}. Islands are
 * made one after another, so they form no cycle. A side effect that no result needs stays apart,
 * since whoever ran its island would run it too.
 */
final class IslandPlan {
  /** Ops that wait for another op to run, which therefore must not wait for their island. */
  private static final Pattern MAY_BLOCK =
      Pattern.compile(
          "Queue|Recv|Send|Collective|Nccl|Barrier|Stage|Unstage|Mutex|Infeed|Outfeed|Accumulator|Batch$|Unbatch");

  /** What the nodes of one island have in common. */
  private record Kind(Circumstances.Key circumstances, boolean preparesOtherEffect) {}

  /** The nodes of one kind that are ready. */
  private record Ready(int conditions, int order, Deque<Integer> nodes) {}

  private final Body body;
  private final IntPredicate isWritten;
  private final Predicate<Output> isArgument;
  private final BitSet needed;
  private final BitSet preparingOtherEffects;
  private final BitSet roots = new BitSet();
  private final Circumstances circumstances;
  private final int[] waitingFor;

  /** Executor ops, and what is not written. They are in no island, and go as soon as they can. */
  private final Deque<Integer> free = new ArrayDeque<>();

  private final Map<Kind, Ready> readyByKind = new HashMap<>();

  /** Inner loops and branches first, since their results make more of the outer nodes ready. */
  private final Queue<Ready> readySets =
      new PriorityQueue<>(
          Comparator.comparingInt(Ready::conditions).reversed().thenComparingInt(Ready::order));

  private final Map<String, Integer> entersToCome = new HashMap<>();
  private final Map<String, List<Integer>> heldExits = new LinkedHashMap<>();
  private final List<List<Integer>> groups = new ArrayList<>();
  private int sets;

  private IslandPlan(
      Body body, IntPredicate isWritten, Predicate<Output> isArgument, int[] fetched) {
    this.body = body;
    this.isWritten = isWritten;
    this.isArgument = isArgument;
    this.waitingFor = new int[body.size()];
    IntStream.of(fetched).forEach(roots::set);
    this.needed = withAncestors(fetched);
    this.preparingOtherEffects = preparingOtherEffects();
    this.circumstances = new Circumstances(body, isArgument, this::standsApart);
  }

  /** The written nodes. A group is one executor op, or the ops of an island in their order. */
  static List<List<Integer>> of(
      Body body, IntPredicate isWritten, Predicate<Output> isArgument, int[] fetched) {
    IslandPlan plan = new IslandPlan(body, isWritten, isArgument, fetched);
    plan.schedule();
    return plan.withSoleSuppliersAbsorbed();
  }

  private BitSet withAncestors(int[] nodes) {
    BitSet found = new BitSet();
    IntList pending = new IntList();
    IntStream.of(nodes).forEach(pending::add);
    while (!pending.isEmpty()) {
      int node = pending.pop();
      for (int slot = 0; !found.get(node) && slot < body.inputCount(node); slot++) {
        if (!isArgument.test(body.input(node, slot))) {
          pending.add(body.inputNode(node, slot));
        }
      }
      found.set(node);
    }
    return found;
  }

  private boolean standsApart(int node) {
    return hasEffect(node) && (!needed.get(node) || mayBlock(node));
  }

  /**
   * The pure nodes that an op which stands apart starts from, such as the handle that an
   * initializer writes to. In an island with a read of that variable, they would make the
   * initializer wait for it.
   */
  private BitSet preparingOtherEffects() {
    if (needed.stream().noneMatch(node -> hasEffect(node) && !standsApart(node))) {
      return new BitSet();
    }
    BitSet afterEffect = new BitSet();
    for (int node : body.topologicalOrder()) {
      afterEffect.set(
          node,
          hasEffect(node)
              || IntStream.range(0, body.inputCount(node))
                  .anyMatch(slot -> afterEffect.get(body.inputNode(node, slot))));
    }
    BitSet preparing =
        withAncestors(IntStream.of(body.nodes()).filter(this::standsApart).toArray());
    preparing.andNot(afterEffect);
    return preparing;
  }

  private Kind kindOf(int node) {
    return new Kind(circumstances.of(node), preparingOtherEffects.get(node));
  }

  private boolean isInIsland(int node) {
    return isWritten.test(node) && !body.is(node, Ops.V1_CONTROL_FLOW);
  }

  private boolean hasEffect(int node) {
    return isInIsland(node)
        && SideEffects.has(body.op(node), body.dataInputs(node).stream().anyMatch(body::mayBeRef));
  }

  private boolean mayBlock(int node) {
    return hasEffect(node) && MAY_BLOCK.matcher(body.opName(node)).find();
  }

  private boolean orders(int producer, int port, int consumer) {
    return !body.isBackEdge(producer, consumer) && !isArgument.test(new Output(producer, port));
  }

  private void schedule() {
    int[] nodes = body.topologicalOrder();
    for (int node : body.nodesWithOp(Ops.ENTER)) {
      entersToCome.merge(body.attrs(node).string("frame_name"), 1, Integer::sum);
    }
    for (int node : nodes) {
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        waitingFor[node] +=
            orders(body.inputNode(node, slot), body.inputPort(node, slot), node) ? 1 : 0;
      }
      if (waitingFor[node] == 0) {
        becomeReady(node);
      }
    }
    while (!free.isEmpty() || !readySets.isEmpty() || !heldExits.isEmpty()) {
      Deadline.check();
      if (!free.isEmpty()) {
        placeFree(free.remove());
      } else if (!readySets.isEmpty()) {
        placeIsland(readySets.remove());
      } else { // The graph itself leads from an Exit to an Enter of its loop.
        releaseExits(heldExits.keySet().iterator().next());
      }
    }
  }

  private void becomeReady(int node) {
    Circumstances.Key key = circumstances.of(node);
    if (isInIsland(node)) {
      readyByKind.computeIfAbsent(kindOf(node), this::newSet).nodes().add(node);
    } else if (body.is(node, Ops.EXIT) && entersToCome.getOrDefault(key.frame(), 0) > 0) {
      // A loop cannot end until all has entered it, so no Enter may wait for an Exit's island.
      heldExits.computeIfAbsent(key.frame(), unused -> new ArrayList<>()).add(node);
    } else {
      free.add(node);
    }
  }

  private Ready newSet(Kind kind) {
    Ready ready = new Ready(kind.circumstances().conditions().size(), sets++, new ArrayDeque<>());
    readySets.add(ready);
    return ready;
  }

  private void releaseExits(String frame) {
    free.addAll(Objects.requireNonNullElse(heldExits.remove(frame), List.of()));
  }

  private void placeFree(int node) {
    if (isWritten.test(node)) {
      groups.add(List.of(node));
    }
    if (body.is(node, Ops.ENTER)) {
      String frame = body.attrs(node).string("frame_name");
      if (entersToCome.merge(frame, -1, Integer::sum) == 0) {
        releaseExits(frame);
      }
    }
    releaseConsumers(node);
  }

  private void placeIsland(Ready ready) {
    List<Integer> island = new ArrayList<>();
    while (!ready.nodes().isEmpty()) {
      int node = ready.nodes().remove();
      island.add(node);
      releaseConsumers(node);
    }
    readyByKind.remove(kindOf(island.get(0)));
    groups.add(island);
  }

  private void releaseConsumers(int node) {
    for (int use = body.firstUse(node); use != Body.NONE; use = body.nextUse(use)) {
      int consumer = body.useConsumer(use);
      if (orders(node, body.usePort(use), consumer) && --waitingFor[consumer] == 0) {
        becomeReady(consumer);
      }
    }
  }

  /** An island that only one other uses can become a part of it, whatever their circumstances. */
  private List<List<Integer>> withSoleSuppliersAbsorbed() {
    int[] groupOf = new int[body.size()];
    Arrays.fill(groupOf, Body.NONE);
    for (int group = 0; group < groups.size(); group++) {
      for (int node : groups.get(group)) {
        groupOf[node] = group;
      }
    }
    for (int group = groups.size() - 1; group >= 0; group--) {
      int user = soleUser(group, groupOf);
      if (user != Body.NONE) {
        groups.get(group).forEach(node -> groupOf[node] = user);
      }
    }
    SortedMap<Integer, List<Integer>> merged = new TreeMap<>();
    groups.forEach(
        group ->
            merged
                .computeIfAbsent(groupOf[group.get(0)], unused -> new ArrayList<>())
                .addAll(group));
    return List.copyOf(merged.values());
  }

  private int soleUser(int group, int[] groupOf) {
    int user = Body.NONE;
    boolean hasNeededEffect = false;
    for (int node : groups.get(group)) {
      if (!isInIsland(node)
          || roots.get(node)
          || mayBlock(node)
          || (hasEffect(node) && body.useCount(node) == 0)) {
        return Body.NONE;
      }
      hasNeededEffect |= hasEffect(node) && needed.get(node);
      for (int consumer : body.consumers(node)) {
        int other = groupOf[consumer];
        if (other != group && (!isInIsland(consumer) || (user != Body.NONE && other != user))) {
          return Body.NONE;
        }
        user = other == group ? user : other;
      }
    }
    // Such an effect must run even where its user is dead.
    return hasNeededEffect
            && user != Body.NONE
            && !circumstances
                .of(groups.get(group).get(0))
                .equals(circumstances.of(groups.get(user).get(0)))
        ? Body.NONE
        : user;
  }
}
