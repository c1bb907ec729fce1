package dev.graphmill.passes.loops;

import dev.graphmill.facts.effects.TripCounts;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.safety.Exemption;
import dev.graphmill.rewrite.safety.Refusal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.tensorflow.proto.DataType;

/**
 * A masked recurrent layer runs its cell on padding too, and throws the result away. The loop now
 * runs only from the batch's first unmasked step to its last, and its outputs are filled up after
 * it.
 */
public final class SkipMaskedRounds extends LoopPass {
  public static final Option<Long> FEWEST_ROUNDS =
      Option.number(
          "skip-masked-rounds.min-rounds",
          16,
          "Skip loops known to have fewer iterations, since finding the unmasked range costs about two.");

  private static final DataType INDEX = DataType.DT_INT32;
  private static final DataType POSITION = DataType.DT_INT64;

  public SkipMaskedRounds() {
    super(
        new PassInfo(
                "skip-masked-rounds",
                "Runs a masked recurrent loop only between the batch's first and last unmasked steps.")
            .options(FEWEST_ROUNDS));
  }

  @Override
  void run(Loop loop) {
    MaskedStep masked = MaskedStep.of(loop);
    if (masked == null || isTrimmed(loop, masked)) {
      return;
    }
    Rounds rounds = Rounds.of(loop);
    int counter = firstSlot(loop, loop::isCounter);
    int spare = firstSlot(loop, slot -> isSpare(loop, slot));
    if (rounds == null || counter == Body.NONE || spare == Body.NONE) {
      loop.decline("unknown-trip-count");
    } else if (loop.trips() != TripCounts.UNKNOWN
        && loop.trips() < loop.outside.options().get(FEWEST_ROUNDS)) {
      loop.decline("would-be-slower");
    } else if (ItemReaders.mayFailInOneRound(loop, masked)) {
      loop.decline("masked-round-may-fail");
    } else if (loop.outside.isCompiled()) {
      loop.decline(Refusal.COMPILED.label());
    } else if (loop.outside.isProtected(loop.node)
        || loop.unchanged.stream().anyMatch(slot -> loop.caller.isUsed(loop.node, slot))
        || !masked.collected().stream().allMatch(slot -> isOnlyStacked(loop, rounds, slot))) {
      loop.decline(Refusal.SHARED.label());
    } else if (new Trimming(loop, masked, rounds).commit(spare)) {
      Body test = loop.condition.body();
      int[] tested = test.arguments();
      NodeSpec more =
          NodeSpec.of("Less", Output.of(tested[counter]), Output.of(tested[spare]))
              .attr("T", INDEX);
      loop.condition
          .unreviewed()
          .setInput(
              test.results()[0],
              0,
              Output.of(loop.condition.unreviewed().addNamed("unmasked", more, "")));
    }
  }

  private static int firstSlot(Loop loop, IntPredicate wanted) {
    return IntStream.range(0, loop.arguments.length).filter(wanted).findFirst().orElse(Body.NONE);
  }

  /** Whether the mask is a slice whose start is computed, as this pass leaves it. */
  private static boolean isTrimmed(Loop loop, MaskedStep masked) {
    int mask = loop.sequence(masked.mask()).node();
    return loop.caller.opName(mask).equals("Slice") && loop.outside.constantInput(mask, 1) == null;
  }

  /**
   * Whether the variable is a number that only the condition reads, so that it can hold the new
   * count.
   */
  private static boolean isSpare(Loop loop, int slot) {
    return loop.next(slot).node() == loop.arguments[slot]
        && loop.step.useCount(loop.arguments[slot]) == 1
        && !loop.outside.matters(loop.first(slot).node())
        && loop.caller.outputType(loop.first(slot)) == INDEX
        && loop.outside.shapes().shape(loop.first(slot)).equals(Shape.SCALAR);
  }

  private static boolean isOnlyStacked(Loop loop, Rounds rounds, int slot) {
    int list = loop.first(slot).node();
    return loop.caller.opName(list).equals("TensorListReserve")
        && loop.isPlain(list)
        && rounds.isGivenBy(loop.caller.input(list, 1))
        && readersOf(loop, slot).stream()
            .allMatch(reader -> loop.caller.opName(reader).equals("TensorListStack"));
  }

  private static List<Integer> readersOf(Loop loop, int slot) {
    return Arrays.stream(loop.caller.consumers(loop.node))
        .filter(reader -> loop.caller.dataInputs(reader).contains(new Output(loop.node, slot)))
        .boxed()
        .toList();
  }

  /** The nodes around one loop. */
  private static final class Trimming {
    private final Loop loop;
    private final MaskedStep masked;
    private final Edit edit;
    private final NodeBuilder build;
    private final Output all;
    private final Output start;
    private final Output count;

    Trimming(Loop loop, MaskedStep masked, Rounds rounds) {
      this.loop = loop;
      this.masked = masked;
      edit = loop.outside.edit(loop.node);
      build = new NodeBuilder(edit, loop.node);
      all = rounds.count(build);
      Output mask = loop.sequence(masked.mask());
      Output unmasked =
          reduce("Any", mask, build.integers(LongStream.range(1, rankOf(mask)).toArray()));
      unmasked = build.slice(DataType.DT_BOOL, unmasked, build.integers(0), vector(List.of(all)));
      Output steps = build.op("Where", DataType.DT_BOOL, unmasked);
      // With no unmasked step, Max gives the lowest int64 and Min the highest.
      Output last =
          build.op(
              "Maximum",
              POSITION,
              reduce("Max", steps, build.integers(0, 1)),
              build.scalar(POSITION, -1));
      Output first =
          build.op("Minimum", POSITION, reduce("Min", steps, build.integers(0, 1)), last);
      // A masked round may still broadcast a variable. After one for each, no shape changes any
      // more.
      int margin = Math.max(1, masked.states());
      start =
          build.op(
              "Maximum",
              INDEX,
              plus(build.cast(first, POSITION, INDEX), -margin),
              build.scalar(INDEX, 0));
      Output end =
          build.op("Minimum", INDEX, plus(build.cast(last, POSITION, INDEX), 1 + margin), all);
      count = build.op("Sub", INDEX, end, start);
    }

    boolean commit(int countSlot) {
      edit.setInput(loop.node, countSlot, count);
      for (int slot : masked.sequences()) {
        Output sequence = loop.sequence(slot);
        DataType type = loop.caller.outputType(sequence);
        int rank = rankOf(sequence);
        if (slot != masked.mask()) {
          // A sequence with too few steps still fails, even if the mask hides those that it lacks.
          sequence =
              build.slice(type, sequence, build.integers(new long[rank]), padded(all, -1, rank));
        }
        Output trimmed =
            build.slice(type, sequence, padded(start, 0, rank), padded(count, -1, rank));
        edit.setInput(loop.node, slot, copyWith(loop.first(slot).node(), 0, trimmed));
      }
      for (int slot : masked.collected()) {
        edit.setInput(loop.node, slot, copyWith(loop.first(slot).node(), 1, count));
        readersOf(loop, slot).forEach(this::fillUp);
      }
      return edit.assuming(Exemption.CALL_IS_EXPANDED).commit();
    }

    /** The rounds that were skipped would have given what the nearest round gave. */
    private void fillUp(int stack) {
      Output zero = build.scalar(INDEX, 0);
      Output steps =
          build.add(NodeSpec.of("Range", zero, all, build.scalar(INDEX, 1)).attr("Tidx", INDEX));
      Output nearest =
          build.op(
              "Minimum",
              INDEX,
              build.op("Maximum", INDEX, build.op("Sub", INDEX, steps, start), zero),
              plus(count, -1));
      Output items =
          build.add(
              NodeSpec.movedCopyOf(loop.caller, stack)
                  .without("num_elements")
                  .inputs(loop.caller.dataInputs(stack)));
      edit.redefine(
          stack, NodeBuilder.gather(loop.caller.outputType(stack, 0), items, INDEX, nearest, zero));
    }

    private Output copyWith(int node, int slot, Output input) {
      List<Output> inputs = loop.caller.dataInputs(node);
      inputs.set(slot, input);
      return build.add(NodeSpec.movedCopyOf(loop.caller, node).inputs(inputs));
    }

    private int rankOf(Output tensor) {
      return loop.outside.shapes().shape(tensor).rank();
    }

    private Output reduce(String op, Output tensor, Output axes) {
      NodeSpec spec = NodeSpec.of(op, tensor, axes).attr("Tidx", INDEX);
      return build.add(op.equals("Any") ? spec : spec.attr("T", POSITION));
    }

    private Output plus(Output number, int more) {
      return build.op("AddV2", INDEX, number, build.scalar(INDEX, more));
    }

    private Output padded(Output first, int others, int length) {
      List<Output> numbers =
          new ArrayList<>(Collections.nCopies(length, build.scalar(INDEX, others)));
      numbers.set(0, first);
      return vector(numbers);
    }

    private Output vector(List<Output> numbers) {
      return build.add(
          NodeSpec.of("Pack").inputs(numbers).attr("T", INDEX).attr("N", numbers.size()));
    }
  }
}
