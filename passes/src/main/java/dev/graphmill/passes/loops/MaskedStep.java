package dev.graphmill.passes.loops;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The step of a loop in which a round does nothing new if its item of a mask is false throughout.
 * Each variable then keeps its value or takes a fixed one, and so does each item that is collected.
 *
 * @param mask the slot of the list of masks
 * @param sequences the slots of all lists whose items the rounds read, the mask among them
 * @param collected the slots of the lists that get one item in each round
 * @param states how many variables a round may change, counters and lists aside
 */
record MaskedStep(int mask, List<Integer> sequences, List<Integer> collected, int states) {
  private static final OpSet SELECT = OpSet.of("Select", "SelectV2");
  private static final OpSet KEEPS_FALSE = OpSet.of("Tile", "ExpandDims", "Squeeze", "Reshape");

  /** Null if the step is not of this kind, or does anything else with the round's number. */
  static @Nullable MaskedStep of(Loop loop) {
    Body step = loop.step;
    List<Integer> sequences = new ArrayList<>();
    List<Integer> collected = new ArrayList<>();
    Set<Integer> masks = new HashSet<>();
    int states = 0;
    for (int slot = 0; slot < loop.arguments.length; slot++) {
      Output next = loop.next(slot);
      if (loop.unchanged.get(slot)) {
        if (isSequence(loop, slot)) {
          sequences.add(slot);
        }
      } else if (isSetIn(loop, next.node(), slot)) {
        Output item = step.input(next.node(), 2);
        masks.add(maskOf(loop, item, other -> loop.isFixed(other) || keepsItsValue(loop, other)));
        if (loop.isRoundNumber(step.input(next.node(), 1))) {
          collected.add(slot);
        } else if (loop.inside.constantNode(step.input(next.node(), 1)) == Body.NONE) {
          return null;
        }
      } else if (!loop.isCounter(slot)) {
        Output own = Output.of(loop.arguments[slot]);
        masks.add(maskOf(loop, next, other -> loop.isFixed(other) || other.equals(own)));
        states++;
      }
    }
    int mask = masks.size() == 1 ? masks.iterator().next() : Body.NONE;
    MaskedStep masked = new MaskedStep(mask, sequences, collected, states);
    return sequences.contains(mask) && masked.countersOnlyIndexLists(loop) ? masked : null;
  }

  /**
   * Whether the variable is a list made from a tensor, of which each round reads only its own item.
   */
  private static boolean isSequence(Loop loop, int slot) {
    int list = loop.first(slot).node();
    return loop.caller.opName(list).equals("TensorListFromTensor")
        && loop.isPlain(list)
        && loop.outside.shapes().input(list, 0).shape().rank() > 0
        && Arrays.stream(loop.step.consumers(loop.arguments[slot]))
            .allMatch(
                reader ->
                    reader == loop.results[slot]
                        || (loop.step.opName(reader).equals("TensorListGetItem")
                            && loop.isRoundNumber(loop.step.input(reader, 1))));
  }

  /** Whether the node sets an item of the list in this slot, and nothing else reads that list. */
  private static boolean isSetIn(Loop loop, int node, int slot) {
    return loop.step.opName(node).equals("TensorListSetItem")
        && loop.step.inputNode(node, 0) == loop.arguments[slot]
        && loop.step.useCount(loop.arguments[slot]) == 1
        && loop.step.useCount(node) == 1;
  }

  private static boolean keepsItsValue(Loop loop, Output tensor) {
    int slot = loop.slotOf(tensor);
    return slot != Body.NONE && maskOf(loop, loop.next(slot), tensor::equals) != Body.NONE;
  }

  /**
   * For {@code Select(item, anything, otherwise)}, the slot of the item's list; else {@link
   * Body#NONE}.
   */
  private static int maskOf(Loop loop, Output tensor, Predicate<Output> otherwise) {
    Body step = loop.step;
    if (!step.is(tensor.node(), SELECT) || !otherwise.test(step.input(tensor.node(), 2))) {
      return Body.NONE;
    }
    int item = step.inputNode(tensor.node(), 0);
    while (step.is(item, KEEPS_FALSE)) {
      item = step.inputNode(item, 0);
    }
    return step.opName(item).equals("TensorListGetItem")
        ? loop.slotOf(step.input(item, 0))
        : Body.NONE;
  }

  private boolean countersOnlyIndexLists(Loop loop) {
    for (int slot = 0; slot < loop.arguments.length; slot++) {
      if (!loop.isCounter(slot)) {
        continue;
      }
      int sum = loop.next(slot).node();
      for (int reader : loop.step.consumers(loop.arguments[slot])) {
        int list = loop.slotOf(loop.step.input(reader, 0));
        boolean indexes =
            sequences.contains(list)
                || (collected.contains(list) && loop.next(list).node() == reader);
        if (reader != sum && !indexes) {
          return false;
        }
      }
      if (loop.step.useCount(sum) != 1 || loop.caller.isUsed(loop.node, slot)) {
        return false;
      }
    }
    return true;
  }
}
