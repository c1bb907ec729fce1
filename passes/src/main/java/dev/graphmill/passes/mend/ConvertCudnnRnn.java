package dev.graphmill.passes.mend;

import dev.graphmill.facts.serving.CpuSupport;
import dev.graphmill.facts.shape.ShapeInference;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A CudnnRNN becomes one {@link RecurrentLoop} for each layer and direction, over the same vector
 * of weights. The ops that pack, unpack and measure that vector become slices and sums.
 */
public final class ConvertCudnnRnn implements BodyPass, Mend {
  private static final PassInfo INFO =
      new PassInfo(
              "convert-cudnn-rnn",
              "Replaces cuDNN's LSTM, GRU and plain recurrent ops by loops that a CPU runs.")
          .mayChange(
              "Float results, by about 1e-5. A GPU is slower. It needs TensorFlow 1.15 or later.")
          .tolerance(1e-4);

  private static final OpSet RUNS = OpSet.of("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3");
  private static final OpSet PACKS =
      OpSet.of("CudnnRNNCanonicalToParams", "CudnnRNNCanonicalToParamsV2");
  private static final OpSet UNPACKS =
      OpSet.of("CudnnRNNParamsToCanonical", "CudnnRNNParamsToCanonicalV2");
  private static final OpSet ALL = RUNS.union(PACKS, UNPACKS, OpSet.of("CudnnRNNParamsSize"));

  /** Those ops of a replacement that a target may lack. */
  private static final List<String> NEWER_OPS =
      List.of(
          "StatelessWhile",
          "TensorListReserve",
          "TensorListSetItem",
          "TensorListStack",
          "BatchMatMulV2",
          "SelectV2",
          "AddV2");

  private static final int MOST_CELLS = 256;

  // The inputs of the ops that run. Only the newest has the last.
  private static final int HIDDEN = 1;
  private static final int CELL = 2;
  private static final int PARAMETERS = 3;
  private static final int LENGTHS = 4;

  // The inputs of the others, whose weights come after these.
  private static final int LAYERS = 0;
  private static final int UNITS = 1;
  private static final int FEATURES = 2;

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    int[] nodes = body.nodesWithOp(ALL);
    if (nodes.length == 0) {
      return;
    }
    boolean isForGpu = CpuSupport.exemptBodies(body.graph()).contains(body);
    for (int node : nodes) {
      Attrs attrs = body.attrs(node);
      CudnnMode mode = CudnnMode.of(attrs);
      String obstacle;
      if (isForGpu) {
        obstacle = "has-a-cpu-form";
      } else if (mode == null
          || attrs.integer("num_proj") != 0
          || !attrs.string("input_mode").equals("linear_input")) {
        obstacle = "unusual-cell";
      } else if (!NEWER_OPS.stream().allMatch(rewriter.graph()::mayUse)) {
        obstacle = Refusal.TARGET_LACKS_OP.label();
      } else {
        Replacement replacement = new Replacement(new FormulaWriter(rewriter, node), mode);
        obstacle = body.is(node, RUNS) ? replacement.ofNetwork() : replacement.ofHelper();
      }
      if (obstacle != null) {
        rewriter.decline(node, obstacle);
      }
    }
    rewriter.forgetAncestry();
  }

  /** Its methods replace the node and return null, or change nothing and return why. */
  private static final class Replacement {
    private final FormulaWriter formula;
    private final Rewriter rewriter;
    private final Body body;
    private final int node;
    private final CudnnMode mode;
    private final int directions;
    private final List<Output> inputs;
    private final boolean timeMajor;

    Replacement(FormulaWriter formula, CudnnMode mode) {
      this.formula = formula;
      this.rewriter = formula.rewriter();
      this.body = rewriter.body();
      this.node = formula.served();
      this.mode = mode;
      this.directions = body.attrs(node).string("direction").equals("bidirectional") ? 2 : 1;
      this.inputs = new ArrayList<>(body.dataInputs(node));
      this.timeMajor = !body.attrs(node).has("time_major") || body.attrs(node).bool("time_major");
    }

    @Nullable String ofNetwork() {
      long cells = cellCount();
      if (cells < 1 || cells > MOST_CELLS || cells % directions != 0) {
        return "layers-unknown";
      }
      int layers = (int) cells / directions;
      if (!timeMajor && cells > 1) {
        // TensorFlow hands such states to cuDNN without transposing them.
        return "batch-major-stack";
      }
      if (layers > 1
          && body.attrs(node).bool("is_training")
          && body.attrs(node).real("dropout") > 0) {
        return "dropout-between-layers";
      }
      int states = mode == CudnnMode.LSTM ? 2 : 1;
      if (IntStream.range(1 + states, body.outputCount(node))
          .anyMatch(port -> body.isUsed(node, port))) {
        return Refusal.LATER_OUTPUTS.label();
      }
      long units = sizeOf(HIDDEN, 2);
      long features = sizeOf(0, 2);
      long length = sizeOf(PARAMETERS, 0);
      if (units > 0
          && features > 0
          && length >= 0
          && length != CudnnWeights.length(mode, layers, directions, units, features)) {
        return "weights-do-not-fit";
      }
      readVariablesAfterControls();
      formula.become(NodeSpec.forwarding(body, withSpareOutputs(network(layers))));
      return null;
    }

    /** An op reads a reference variable as it runs, so after an Assign that it waits for. */
    private void readVariablesAfterControls() {
      int[] controls = body.controlInputs(node);
      inputs.replaceAll(
          input ->
              controls.length > 0 && body.outputType(input) != formula.typeOf(input)
                  ? formula.add(formula.spec("Identity", input).controls(controls))
                  : input);
    }

    /** A protected node keeps all its outputs. Those that hold cuDNN's scratch space are empty. */
    private List<Output> withSpareOutputs(List<Output> results) {
      List<Output> outputs = new ArrayList<>(results);
      boolean isProtected = rewriter.graph().protection().isProtected(body, node);
      for (int port = results.size(); isProtected && port < body.outputCount(node); port++) {
        outputs.add(
            formula.filled(formula.integers(0), Tensor.scalar(body.outputType(node, port), 0)));
      }
      return outputs;
    }

    /** The states have one row for each layer and direction. Keras adds that axis by ExpandDims. */
    private long cellCount() {
      int axis = timeMajor ? 0 : 1;
      int producer = inputs.get(HIDDEN).node();
      Tensor added =
          body.opName(producer).equals("ExpandDims") && !rewriter.isFed(producer)
              ? rewriter.constantInput(producer, 1)
              : null;
      if (added != null && added.size() == 1 && added.getLong(0) == axis) {
        return 1;
      }
      long cells = sizeOf(HIDDEN, axis);
      if (cells >= 0 || body.function() != null) {
        return cells;
      }
      // TensorFlow 1 lists the tensors of its loops and branches in collections, so they count as
      // inputs of any shape. But the weights fit only the number of layers that was declared.
      return ShapeInference.withDeclaredShapes(body.graph())
          .of(body)
          .shape(inputs.get(HIDDEN))
          .dim(axis);
    }

    private long sizeOf(int slot, int axis) {
      long[] sizes = rewriter.sizesOf(inputs.get(slot));
      return sizes == null || axis >= sizes.length ? -1 : sizes[axis];
    }

    /** The output sequence, the last hidden states, and for an LSTM the last cell states. */
    private List<Output> network(int layers) {
      int stateAxis = timeMajor ? 0 : 1;
      Output sequence = swappedIfBatchMajor(inputs.get(0));
      Output mask = maskOf(formula.sizeOf(sequence, 0));
      List<CudnnWeights.Cell> weights =
          new CudnnWeights(
                  formula,
                  mode,
                  layers,
                  directions,
                  formula.sizeOf(inputs.get(HIDDEN), 2),
                  formula.sizeOf(sequence, 2))
              .cellsOf(inputs.get(PARAMETERS));
      RecurrentLoop loop = new RecurrentLoop(formula, mode, formula.typeOf(sequence));
      List<RecurrentLoop.Result> results = new ArrayList<>();
      for (int layer = 0; layer < layers; layer++) {
        List<Output> halves = new ArrayList<>();
        for (int direction = 0; direction < directions; direction++) {
          int index = results.size();
          Output hidden = formula.itemOf(inputs.get(HIDDEN), stateAxis, index);
          Output cell =
              mode == CudnnMode.LSTM ? formula.itemOf(inputs.get(CELL), stateAxis, index) : hidden;
          // Backwards, a row's padding comes first, and the mask holds its state until that is
          // over.
          UnaryOperator<Output> ordered =
              direction == 0 ? UnaryOperator.identity() : this::reversed;
          results.add(
              loop.run(
                  ordered.apply(sequence), ordered.apply(mask), weights.get(index), hidden, cell));
          halves.add(ordered.apply(results.get(index).sequence()));
        }
        sequence = formula.concat(2, halves);
      }
      List<Output> outputs =
          new ArrayList<>(
              List.of(
                  swappedIfBatchMajor(sequence),
                  formula.pack(
                      stateAxis, results.stream().map(RecurrentLoop.Result::hidden).toList())));
      if (mode == CudnnMode.LSTM) {
        outputs.add(
            formula.pack(stateAxis, results.stream().map(RecurrentLoop.Result::cell).toList()));
      }
      return outputs;
    }

    private Output swappedIfBatchMajor(Output sequence) {
      return timeMajor ? sequence : formula.add(formula.transposed(sequence, 1, 0, 2));
    }

    private Output reversed(Output sequence) {
      return formula.op("ReverseV2", sequence, formula.integers(0));
    }

    private Output maskOf(Output steps) {
      Output times =
          formula.add(NodeSpec.of("Range", formula.integer(0), steps, formula.integer(1)));
      Output lengths = inputs.size() > LENGTHS ? inputs.get(LENGTHS) : steps;
      return formula.op(
          "Less",
          formula.op("Reshape", times, formula.integers(-1, 1, 1)),
          formula.op("Reshape", lengths, formula.integers(1, -1, 1)));
    }

    @Nullable String ofHelper() {
      if (body.is(node, PACKS)) {
        readVariablesAfterControls();
        List<Output> flat =
            inputs.stream()
                .skip(FEATURES + 1)
                .map(part -> formula.op("Reshape", part, formula.integers(-1)))
                .toList();
        formula.become(NodeSpec.forwarding(body, List.of(formula.concat(0, flat))));
        return null;
      }
      Tensor count = rewriter.constantValue(inputs.get(LAYERS));
      long layers = count == null || count.size() != 1 ? 0 : count.getLong(0);
      if (layers < 1 || layers * directions > MOST_CELLS) {
        return "layers-unknown";
      }
      if (body.is(node, UNPACKS)
          && body.outputCount(node) != 4 * layers * directions * mode.gates) {
        return "weights-do-not-fit";
      }
      readVariablesAfterControls();
      CudnnWeights weights =
          new CudnnWeights(
              formula, mode, (int) layers, directions, inputs.get(UNITS), inputs.get(FEATURES));
      if (body.is(node, UNPACKS)) {
        formula.become(NodeSpec.forwarding(body, byGate(weights.cellsOf(inputs.get(PARAMETERS)))));
      } else {
        formula.become(
            NodeSpec.of("Cast", formula.pack(0, List.of(weights.length())))
                .attr("SrcT", FormulaWriter.INT)
                .attr("DstT", body.attrs(node).type("S")));
      }
      return null;
    }

    /** Each gate's matrix, and then each gate's bias. */
    private List<Output> byGate(List<CudnnWeights.Cell> cells) {
      return Stream.concat(
              cells.stream().flatMap(cell -> Stream.of(cell.inputMatrix(), cell.stateMatrix())),
              cells.stream().flatMap(cell -> Stream.of(cell.inputBias(), cell.stateBias())))
          .map(
              whole ->
                  formula.add(
                      NodeSpec.of("Split", formula.integer(0), whole)
                          .attr("T", formula.typeOf(whole))
                          .attr("num_split", mode.gates)))
          .flatMap(
              split ->
                  IntStream.range(0, mode.gates).mapToObj(gate -> new Output(split.node(), gate)))
          .toList();
    }
  }
}
