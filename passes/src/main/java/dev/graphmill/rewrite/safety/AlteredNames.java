package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.protect.ChosenNames;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/**
 * Where outputs are guessed, callers may fetch or feed any name. So this follows the steps on the
 * top level, and in the end renames each node whose value, or the effect of feeding it, may no
 * longer be what it was. A caller that uses such a name then gets an error, and no wrong answer.
 *
 * <p>Steps are judged in groups that together keep the graph's answers: one edit, or the single
 * steps of one pass. A node loses its name if
 *
 * <ul>
 *   <li>it leads from one change of a group to another, which may undo what the first did to it;
 *   <li>a reader now reads past it, or has its value built in; or
 *   <li>it has gained a reader that did not depend on it.
 * </ul>
 */
public final class AlteredNames {

  /** No pattern has more nodes. Past this, all that a changed node used to read is given up. */
  private static final int LARGEST_PATTERN = 64;

  private final Body top;
  private final int originalSize;
  private final BitSet altered = new BitSet();
  private final BitSet valuesGivenUp = new BitSet();
  private final BitSet shapesGivenUp = new BitSet();

  /** The nodes that read only a shape, or did so before they were folded. */
  private final BitSet shapeReaders = new BitSet();

  private final Set<String> removedNames = new HashSet<>();

  private Map<Integer, List<Output>> inputsBefore = new HashMap<>();
  private Set<Integer> changed = new HashSet<>();
  private int firstOfGroup;

  AlteredNames(Body top) {
    this.top = top;
    this.originalSize = top.size();
    this.firstOfGroup = originalSize;
    Arrays.stream(top.nodesWithOp(Ops.READS_ONLY_SHAPE)).forEach(shapeReaders::set);
  }

  /** Call before a node is made to read a tensor that stands for one of its inputs. */
  public void moving(int reader, Output from, Output to) {
    rewiring(reader);
    if (from.node() == to.node()) {
      altered.set(from.node());
    }
  }

  private void rewiring(int node) {
    if (node < firstOfGroup) {
      inputsBefore.computeIfAbsent(node, top::dataInputs);
    }
  }

  /** Call before a node gets another op, attribute or input. */
  public void changing(int node) {
    rewiring(node);
    if (node < firstOfGroup) {
      changed.add(node);
    }
  }

  /** Call before a node is removed or renamed, since a new node may then take its name. */
  public void retiring(int node) {
    rewiring(node);
    if (node < originalSize) {
      removedNames.add(top.name(node));
    }
  }

  /** Call after a node is redefined, with the number of outputs that it had. */
  public void redefined(int node, int outputsBefore, boolean wasSwitch) {
    int outputs = top.outputCount(node);
    if (wasSwitch || (outputs != 1 && (outputs > 1 || outputs != outputsBefore))) {
      altered.set(node); // an output may have another number now
    }
  }

  /** Ends a group that only gave a node the readers of its twin. */
  public void merged(int node) {
    altered.set(node);
    skipGroup();
  }

  /** Judges the steps since the last group. */
  public void endGroup() {
    for (Map.Entry<Integer, List<Output>> entry : inputsBefore.entrySet()) {
      int node = entry.getKey();
      if (top.isLive(node) && top.outputCount(node) != 0) {
        compareInputs(node, entry.getValue());
      }
    }
    for (int node : changed) {
      if (changed.size() > 1 && top.isLive(node)) {
        alterWayFromChanges(node, new HashMap<>());
      }
    }
    skipGroup();
  }

  /** Ends a group whose steps keep every meaning. */
  public void skipGroup() {
    // Clearing a map that was once large would cost its whole capacity for each edit.
    inputsBefore = inputsBefore.isEmpty() ? inputsBefore : new HashMap<>();
    changed = changed.isEmpty() ? changed : new HashSet<>();
    for (int node = firstOfGroup; node < top.size(); node++) {
      shapeReaders.set(node, top.is(node, Ops.READS_ONLY_SHAPE));
    }
    firstOfGroup = top.size();
  }

  /** Call before a call or a conditional is replaced by the nodes of its function. */
  public void expanding(int call) {
    endGroup();
    for (int slot = 0; slot < Functions.firstArgumentSlot(top, call); slot++) {
      giveUpValue(top.inputNode(call, slot));
    }
  }

  /** A new name for each node that has been altered. */
  public Map<Integer, String> newNames(
      Guards guards, BiFunction<String, Predicate<String>, String> freshName) {
    endGroup();
    for (int node : top.nodes()) {
      if (Lowering.isLowerable(top, node)) {
        giveUpConstants(guards, node);
      }
    }
    Set<String> taken = new HashSet<>(removedNames);
    Map<Integer, String> names = new LinkedHashMap<>();
    for (int node : top.nodes()) {
      boolean misleads =
          node < originalSize ? altered.get(node) : removedNames.contains(top.name(node));
      if (misleads && !guards.isProtected(node) && !namesState(node)) {
        names.put(node, freshName.apply(top.name(node) + ChosenNames.REWRITTEN, taken::add));
      }
    }
    return names;
  }

  /** A pass may have copied a constant argument into the function, and left the edge. */
  private void giveUpConstants(Guards guards, int call) {
    for (Output input : top.dataInputs(call)) {
      if (guards.constantNode(input) != Body.NONE) {
        giveUpValue(input.node());
      }
    }
  }

  /** A variable, a table or a queue without a shared name goes by the name of its node. */
  private boolean namesState(int node) {
    return top.dataInputCount(node) == 0 && !top.is(node, Ops.CONST);
  }

  /** Whether a change of this group lies shortly before the node. Alters all on the way. */
  private boolean alterWayFromChanges(int node, Map<Integer, Boolean> seen) {
    boolean found = false;
    for (int slot = 0; slot < top.dataInputCount(node) && slot < LARGEST_PATTERN; slot++) {
      int producer = top.inputNode(node, slot);
      if (!changed.contains(producer)
          && seen.size() < LARGEST_PATTERN
          && seen.putIfAbsent(producer, false) == null) {
        seen.put(producer, alterWayFromChanges(producer, seen));
      }
      if (changed.contains(producer) || seen.getOrDefault(producer, false)) {
        altered.set(producer);
        found = true;
      }
    }
    return found;
  }

  /** Walks up from what the node read, as far as what it reads now. */
  private void compareInputs(int node, List<Output> before) {
    Set<Output> read = olderTensorsBehind(node);
    Set<Output> seen = new HashSet<>();
    List<Output> pending = new ArrayList<>(before);
    boolean readShape = shapeReaders.get(node);
    for (int next = 0; next < pending.size(); next++) {
      Output tensor = pending.get(next);
      int producer = tensor.node();
      if (!seen.add(tensor)) {
        continue;
      }
      if (read.contains(tensor)) {
        if (changed.contains(node) && top.is(producer, Ops.CONST) && holdsSizes(producer)) {
          altered.set(producer); // the change may rest on these axes or sizes
        }
      } else if (readShape) {
        giveUpShape(producer);
      } else if (next > before.size() + LARGEST_PATTERN || shapeReaders.get(producer)) {
        giveUpValue(producer);
      } else {
        altered.set(producer);
        pending.addAll(formerInputs(producer));
      }
    }
    read.stream().filter(tensor -> !seen.contains(tensor)).forEach(one -> giveUpValue(one.node()));
  }

  /** What the node reads, directly or through nodes that this group has added. */
  private Set<Output> olderTensorsBehind(int node) {
    Set<Output> older = new HashSet<>();
    Set<Integer> added = new HashSet<>();
    List<Output> pending = top.dataInputs(node);
    for (int next = 0; next < pending.size(); next++) {
      Output tensor = pending.get(next);
      if (tensor.node() < firstOfGroup) {
        older.add(tensor);
      } else if (added.add(tensor.node())) {
        pending.addAll(top.dataInputs(tensor.node()));
      }
    }
    return older;
  }

  private List<Output> formerInputs(int node) {
    List<Output> before = inputsBefore.get(node);
    return before != null ? before : top.dataInputs(node);
  }

  /** Alters a node, and all that its value comes from. */
  private void giveUpValue(int first) {
    IntList pending = new IntList();
    pending.add(first);
    while (!pending.isEmpty()) {
      int node = pending.pop();
      if (!valuesGivenUp.get(node)) {
        valuesGivenUp.set(node);
        altered.set(node);
        for (Output input : formerInputs(node)) {
          if (shapeReaders.get(node)) {
            giveUpShape(input.node());
          } else {
            pending.add(input.node());
          }
        }
      }
    }
  }

  /** Alters the integers that a node's shape may come from. */
  private void giveUpShape(int first) {
    IntList pending = new IntList();
    pending.add(first);
    while (!pending.isEmpty()) {
      int node = pending.pop();
      if (!shapesGivenUp.get(node)) {
        shapesGivenUp.set(node);
        if (top.isNode(node) && holdsSizes(node)) {
          altered.set(node);
        }
        formerInputs(node).forEach(input -> pending.add(input.node()));
      }
    }
  }

  private boolean holdsSizes(int node) {
    return Types.isIndex(top.outputType(node, 0));
  }
}
