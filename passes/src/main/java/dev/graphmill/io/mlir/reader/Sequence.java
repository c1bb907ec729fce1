package dev.graphmill.io.mlir.reader;

import dev.graphmill.ops.Ops;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The ops of one island or plain function. The text says in what order they run, and whether they
 * run at all, by where they stand. This says the same with control edges.
 *
 * <ul>
 *   <li>Each op waits for the island's control operands.
 *   <li>Each op with a side effect waits for the one before it.
 *   <li>An op that overwrites a buffer keeps its place among the ops that may read that buffer.
 *   <li>An island is dead, or in a loop, as a whole. So an op that reads a new tensor from behind a
 *       Switch becomes the <em>pivot</em>, and the later ops wait for it.
 * </ul>
 */
final class Sequence {
  private final DraftBody body;

  /** Whether a placeholder is known to stay unfed, since the entry function lists its inputs. */
  private final boolean placeholdersAreUnfed;

  private final List<DraftNode> members = new ArrayList<>(1);
  private Set<DraftNode.Result> seenByPivot = new HashSet<>();

  /** The ops since the last that overwrote a buffer: those that may see a variable, and all. */
  private List<DraftNode> sinceVariableWrite = new ArrayList<>(0);

  private List<DraftNode> sinceInPlaceWrite = new ArrayList<>(0);

  private Waits gate;
  private Waits lastEffects = Waits.NOTHING;
  private Waits lastRunnableEffects = Waits.NOTHING;
  private @Nullable DraftNode pivot;
  private @Nullable DraftNode inputFromLoop;

  Sequence(DraftBody body, Waits gate, boolean placeholdersAreUnfed) {
    this.body = body;
    this.gate = gate;
    this.placeholdersAreUnfed = placeholdersAreUnfed;
  }

  /** Adds a node that has its data inputs. */
  void add(DraftNode node, boolean hasEffect) {
    List<DraftNode.Result> conditional = new ArrayList<>(0);
    for (DraftNode.Result input : node.inputs) {
      if (!contains(input.node())) {
        if (input.node().conditional && !seenByPivot.contains(input)) {
          conditional.add(input);
        }
        if (input.node().loopDepth > 0 && inputFromLoop == null) {
          inputFromLoop = input.node();
        }
      }
    }
    if (hasEffect || node.maySeeVariable) {
      lastEffects.addTo(node, body);
    }
    boolean inPlace = hasEffect && node.is(Ops.IN_PLACE);
    if (inPlace || node.writesVariable()) {
      awaitReaders(node, inPlace ? sinceInPlaceWrite : sinceVariableWrite);
    }
    if (pivot != null && !node.follows(pivot) && !node.is(Ops.PLACEHOLDER)) {
      node.addControl(pivot);
    }
    List<DraftNode> within = new ArrayList<>(node.controls);
    for (DraftNode.Result input : node.inputs) {
      if (!node.isInlined() && !input.node().isInlined()) {
        within.add(input.node());
      }
    }
    within.removeIf(producer -> !contains(producer));
    if (within.isEmpty()) {
      gate.addEachTo(node, body);
    }
    members.add(node);
    node.sequence = this;
    if (hasEffect) {
      node.lastEffect = node.index;
      lastEffects = Waits.of(node);
    }
    if (canRun(node)) {

      within.forEach(producer -> producer.isAwaited = true);
      lastRunnableEffects = hasEffect ? lastEffects : lastRunnableEffects;
      sinceInPlaceWrite.add(node);
      if (node.maySeeVariable) {
        sinceVariableWrite.add(node);
      }
      if (inPlace || !conditional.isEmpty()) {
        seenByPivot.addAll(conditional);
        node.lastPivot = node.index;
        pivot = node;
      }
    }
  }

  private void awaitReaders(DraftNode writer, List<DraftNode> readers) {
    for (DraftNode reader : readers) {
      if (!reader.isAwaited && !writer.follows(reader)) {
        writer.addControl(reader);
      }
    }
    readers.clear();
  }

  /** TensorFlow leaves the ops that fed an input where they are. Waiting for one would fail. */
  private boolean canRun(DraftNode node) {
    return !placeholdersAreUnfed || !node.needsPlaceholder;
  }

  /** Reads regions that may run at once. Each follows what came before, and none another. */
  void inParallel(List<Runnable> regions) {
    Waits effectsBefore = lastEffects;
    Waits runnableBefore = lastRunnableEffects;
    DraftNode pivotBefore = pivot;
    Set<DraftNode.Result> seenBefore = seenByPivot;
    List<DraftNode> variableReaders = sinceVariableWrite;
    List<DraftNode> allReaders = sinceInPlaceWrite;
    List<Waits> effects = new ArrayList<>();
    List<Waits> runnable = new ArrayList<>();
    for (Runnable region : regions) {
      seenByPivot = new HashSet<>();
      sinceVariableWrite = new ArrayList<>();
      sinceInPlaceWrite = new ArrayList<>();
      region.run();
      variableReaders.addAll(sinceVariableWrite);
      allReaders.addAll(sinceInPlaceWrite);
      effects.add(lastEffects);
      runnable.add(lastRunnableEffects);
      lastEffects = effectsBefore;
      lastRunnableEffects = runnableBefore;
      pivot = pivotBefore;
    }
    seenByPivot = seenBefore;
    sinceVariableWrite = variableReaders;
    sinceInPlaceWrite = allReaders;
    lastEffects = regions.isEmpty() ? effectsBefore : Waits.union(effects, body);
    lastRunnableEffects = regions.isEmpty() ? runnableBefore : Waits.union(runnable, body);
  }

  /** Makes the ops from here on wait for these too. */
  void await(Waits waits) {
    gate = Waits.union(List.of(gate, waits), body);
  }

  boolean contains(DraftNode node) {
    return node.sequence == this;
  }

  int size() {
    return members.size();
  }

  boolean mayBeDead() {
    return pivot != null
        || (!gate.isEmpty() && gate.nodes().stream().anyMatch(node -> node.conditional));
  }

  Waits gate() {
    return gate;
  }

  /** What must have run before a result is handed out. */
  Waits effects() {
    return lastRunnableEffects;
  }

  /** Ends an island, and returns what the readers of its results wait for. */
  Waits close() {
    if (inputFromLoop == null || !gate.isEmpty()) {
      return effects();
    }
    boolean movedIntoLoop = false;
    for (DraftNode node : members) {
      if (node.inputs.isEmpty() && node.controls.isEmpty()) {
        node.addControl(inputFromLoop);
        movedIntoLoop = true;
      }
      node.loopDepth = inputFromLoop.loopDepth;
    }
    // Such a constant would otherwise stay alive after the loop's last round, and start another.
    return movedIntoLoop && pivot != null
        ? Waits.union(List.of(effects(), Waits.of(pivot)), body)
        : effects();
  }

  /** The ops that no other of the island waits for, or its control operands if it has no ops. */
  Waits ends() {
    if (members.size() == 1) {
      return new Waits(members);
    }
    List<DraftNode> ends = members.stream().filter(node -> !node.isAwaited).toList();
    List<DraftNode> runnable = ends.stream().filter(this::canRun).toList();
    return ends.isEmpty() ? gate : new Waits(runnable.isEmpty() ? ends : runnable);
  }
}
