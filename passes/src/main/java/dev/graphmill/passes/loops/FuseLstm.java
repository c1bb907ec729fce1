package dev.graphmill.passes.loops;

import static dev.graphmill.rewrite.NodeBuilder.real;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.rewrite.Edit;
import dev.graphmill.rewrite.NodeBuilder;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.safety.ErrorBudget;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.proto.DataType;

/** A While whose step is an {@link LstmCell}, and nothing more, becomes one BlockLSTMV2. */
public final class FuseLstm extends LoopPass {
  /**
   * With 256 units and 256 features, the kernel was no quicker than a loop with its projection
   * hoisted.
   */
  private static final long MOST_WEIGHTS = 400_000;

  private static final int CELL_STATES = 1;
  private static final int HIDDEN_STATES = 6;
  private static final DataType FLOAT = DataType.DT_FLOAT;

  public FuseLstm() {
    super(
        new PassInfo("fuse-lstm", "Replaces the While of a plain LSTM by one BlockLSTMV2.")
            .mayChange("Float results, by about 1e-5. It needs TensorFlow 1.15 or later.")
            .tolerance(1e-4)
            .options(ErrorBudget.OPTION));
  }

  @Override
  void run(Loop loop) {
    LstmCell cell = LstmCell.in(loop);
    Rounds rounds = cell == null ? null : Rounds.of(loop);
    if (cell == null || rounds == null) {
      loop.decline(cell == null ? "not-a-plain-lstm" : "unknown-trip-count");
      return;
    }
    Shapes shapes = loop.outside.shapes();
    Shape sequence = shapes.shape(loop.sequence(cell.list()));
    Shape state = Shape.of(sequence.dim(1), cell.units());
    if (!IntStream.range(0, loop.arguments.length)
        .allMatch(slot -> isAccountedFor(loop, cell, rounds, slot))) {
      loop.decline("not-a-plain-lstm");
    } else if (!state.isSameAs(shapes.shape(loop.first(cell.hidden())))
        || !state.isSameAs(shapes.shape(loop.first(cell.cell())))) {
      loop.decline("may-broadcast");
    } else if ((sequence.dim(2) + cell.units()) * 4 * cell.units() > MOST_WEIGHTS) {
      loop.decline("would-be-slower");
    } else {
      new Block(loop, cell, rounds).replaceLoop();
    }
  }

  private static boolean isAccountedFor(Loop loop, LstmCell cell, Rounds rounds, int slot) {
    if (loop.unchanged.get(slot)) {
      // The condition, or the pace of the loop, may have made every result wait for this.
      return slot == cell.list()
          || rounds.isGivenBy(loop.first(slot))
          || !loop.outside.matters(loop.first(slot).node())
          || Stream.of(cell.inputWeights(), cell.hiddenWeights(), cell.bias())
              .anyMatch(Output.of(loop.arguments[slot])::equals);
    }
    return slot == cell.hidden()
        || slot == cell.cell()
        || loop.isCounter(slot)
        || collectsStates(loop, cell, rounds, slot);
  }

  /** Whether the variable is a list of each round's h, or a list of one, which holds the last. */
  private static boolean collectsStates(Loop loop, LstmCell cell, Rounds rounds, int slot) {
    Body step = loop.step;
    int set = loop.next(slot).node();
    int list = loop.first(slot).node();
    if (!step.opName(set).equals("TensorListSetItem")
        || step.inputNode(set, 0) != loop.arguments[slot]
        || !step.input(set, 2).equals(loop.next(cell.hidden()))
        || !loop.caller.opName(list).equals("TensorListReserve")
        || !loop.isPlain(list)) {
      return false;
    }
    return loop.isRoundNumber(step.input(set, 1))
        ? rounds.isGivenBy(loop.caller.input(list, 1))
        : Loop.isInt32(loop.inside.constantInput(set, 1), 0)
            && Loop.isInt32(loop.outside.constantInput(list, 1), 1)
            && !loop.outside.matters(list);
  }

  /** The nodes that stand in for one loop. */
  private static final class Block {
    private final Loop loop;
    private final LstmCell cell;
    private final Rounds rounds;
    private final Edit edit;
    private final NodeBuilder build;
    private final Output count;
    private final int kernel;

    Block(Loop loop, LstmCell cell, Rounds rounds) {
      this.loop = loop;
      this.cell = cell;
      this.rounds = rounds;
      edit = loop.outside.edit(loop.node).regroups(loop.node);
      build = new NodeBuilder(edit, loop.node);
      count = rounds.count(build);
      Output sequence = loop.sequence(cell.list());
      if (!rounds.isSize(loop.outside.shapes().shape(sequence).dim(0))) {
        // Like the loop, this fails if the sequence is too short.
        Output length =
            build.add(NodeSpec.of("Pack", count).attr("T", DataType.DT_INT32).attr("N", 1L));
        sequence =
            build.slice(
                FLOAT,
                sequence,
                build.integers(0, 0, 0),
                build.concat(DataType.DT_INT32, 0, List.of(length, build.integers(-1, -1))));
      }
      Output steps = build.cast(count, DataType.DT_INT32, DataType.DT_INT64);
      Output weights =
          build.concat(
              FLOAT,
              0,
              List.of(
                  loop.takeOut(cell.inputWeights(), build),
                  loop.takeOut(cell.hiddenWeights(), build)));
      Output bias =
          cell.bias() == null ? zeros(4 * cell.units()) : loop.takeOut(cell.bias(), build);
      Output noPeephole = zeros(cell.units());
      kernel =
          build
              .add(
                  real(
                          "BlockLSTMV2",
                          steps,
                          sequence,
                          loop.first(cell.cell()),
                          loop.first(cell.hidden()),
                          weights,
                          noPeephole,
                          noPeephole,
                          noPeephole,
                          bias)
                      .attr("cell_clip", 0f)
                      .attr("use_peephole", false))
              .node();
    }

    void replaceLoop() {
      loop.replaceWith(edit, this::lastValue);
    }

    private Output lastValue(int slot) {
      if (loop.unchanged.get(slot)) {
        return loop.first(slot);
      }
      if (loop.isCounter(slot)) {
        return count;
      }
      if (slot == cell.hidden() || slot == cell.cell()) {
        return lastOf(slot == cell.cell() ? CELL_STATES : HIDDEN_STATES, loop.first(slot));
      }
      Output items = new Output(kernel, HIDDEN_STATES);
      if (!loop.isRoundNumber(loop.step.input(loop.next(slot).node(), 1))) {
        // An item that no round has set reads as zeros.
        items =
            asSequence(
                lastOf(HIDDEN_STATES, build.add(real("ZerosLike", loop.first(cell.hidden())))));
      }
      int reserve = loop.first(slot).node();
      return build.add(
          NodeSpec.of("TensorListFromTensor", items, loop.caller.input(reserve, 0))
              .attr("element_dtype", FLOAT)
              .inherit(loop.caller.attrs(reserve), "shape_type"));
    }

    private Output lastOf(int port, Output ifNoRounds) {
      Output states = new Output(kernel, port);
      if (!rounds.isPositive()) {
        states = build.concat(FLOAT, 0, List.of(asSequence(ifNoRounds), states));
      }
      return build.add(
          real("StridedSlice", states, build.integers(-1), build.integers(0), build.integers(1))
              .attr("Index", DataType.DT_INT32)
              .attr("shrink_axis_mask", 1L));
    }

    private Output asSequence(Output item) {
      return build.add(
          real("ExpandDims", item, build.scalar(DataType.DT_INT32, 0))
              .attr("Tdim", DataType.DT_INT32));
    }

    private Output zeros(long size) {
      return build.constant(Tensor.ofFloats(new long[] {size}, new float[(int) size]));
    }
  }
}
