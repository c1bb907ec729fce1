package dev.graphmill.passes.mend;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.FunctionSpec;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

/** A While that runs one of cuDNN's cells over a sequence, with ops that a CPU has. */
final class RecurrentLoop {
  /** The state after each step, which is zero past a row's length, and the last states. */
  record Result(Output sequence, Output hidden, Output cell) {}

  // The loop's variables. A cell without a second state carries one along unchanged.
  private static final int STEP = 0;
  private static final int STEPS = 1;
  private static final int PROJECTED = 2;
  private static final int MASK = 3;
  private static final int MATRIX = 4;
  private static final int BIAS = 5;
  private static final int HIDDEN = 6;
  private static final int CELL = 7;
  private static final int COLLECTED = 8;

  private final FormulaWriter formula;
  private final DataType type;
  private final List<DataType> types;
  private final String condition;
  private final String step;

  RecurrentLoop(FormulaWriter formula, CudnnMode mode, DataType type) {
    this.formula = formula;
    this.type = type;
    this.types =
        List.of(
            FormulaWriter.INT,
            FormulaWriter.INT,
            type,
            DataType.DT_BOOL,
            type,
            type,
            type,
            type,
            DataType.DT_VARIANT);
    String stem = "cpu_" + mode.name().toLowerCase(Locale.ROOT);
    this.condition = new Draft(stem + "_cond").asCondition();
    this.step = new Draft(stem + "_body").asStep(mode);
  }

  /**
   * The input is [time, batch, features]. The mask broadcasts to that, and is false for padding.
   */
  Result run(Output input, Output mask, CudnnWeights.Cell weights, Output hidden, Output cell) {
    Output product =
        formula.add(
            formula.spec("BatchMatMulV2", input, weights.inputMatrix()).attr("adj_y", true));
    Output projected = formula.op("AddV2", product, weights.inputBias());
    Output steps = formula.sizeOf(input, 0);
    Output stateShape = formula.op("Shape", hidden);
    Output list =
        formula.add(
            NodeSpec.of("TensorListReserve", stateShape, steps)
                .attr("element_dtype", type)
                .attr("shape_type", FormulaWriter.INT));
    int loop =
        formula
            .add(
                NodeSpec.of(
                        "StatelessWhile",
                        formula.integer(0),
                        steps,
                        projected,
                        mask,
                        weights.stateMatrix(),
                        weights.stateBias(),
                        hidden,
                        cell,
                        list)
                    .attr("T", AttrValues.types(types))
                    .attr("cond", AttrValues.function(condition))
                    .attr("body", AttrValues.function(step)))
            .node();
    Output sequence =
        formula.add(
            NodeSpec.of("TensorListStack", new Output(loop, COLLECTED), stateShape)
                .attr("element_dtype", type));
    return new Result(sequence, new Output(loop, HIDDEN), new Output(loop, CELL));
  }

  /** One of the loop's two functions, while it is written. */
  private final class Draft {
    private final FunctionSpec function;
    private final List<String> variables;
    private int nodes;

    Draft(String name) {
      function = new FunctionSpec(formula.rewriter().graph().freshFunctionName(name));
      variables = new ArrayList<>(function.arguments("variable", types));
    }

    String asCondition() {
      String more =
          add("Less", Map.of("T", FormulaWriter.INT), variables.get(STEP), variables.get(STEPS));
      return formula
          .rewriter()
          .graph()
          .addFunction(function.returning(List.of(more), List.of(DataType.DT_BOOL)).build())
          .name();
    }

    String asStep(CudnnMode mode) {
      String hidden = variables.get(HIDDEN);
      String cell = variables.get(CELL);
      String fromInput = current(PROJECTED);
      String product =
          node(
              "MatMul",
              Map.of("T", AttrValues.of(type), "transpose_b", AttrValues.of(true)),
              hidden,
              variables.get(MATRIX));
      String fromState = real("AddV2", product + ":product:0", variables.get(BIAS));
      String isValid = current(MASK);
      String next =
          switch (mode) {
            case RNN_RELU -> real("Relu", real("AddV2", fromInput, fromState));
            case RNN_TANH -> real("Tanh", real("AddV2", fromInput, fromState));
            case GRU -> gru(split(fromInput, mode), split(fromState, mode), hidden);
            case LSTM -> {
              List<String> gates = split(real("AddV2", fromInput, fromState), mode);
              String kept = real("Mul", real("Sigmoid", gates.get(1)), cell);
              String nextCell =
                  real(
                      "AddV2",
                      kept,
                      real("Mul", real("Sigmoid", gates.get(0)), real("Tanh", gates.get(2))));
              variables.set(CELL, real("SelectV2", isValid, nextCell, cell));
              yield real("Mul", real("Sigmoid", gates.get(3)), real("Tanh", nextCell));
            }
          };
      String shown = real("SelectV2", isValid, next, constant(Tensor.scalar(type, 0)));
      variables.set(HIDDEN, real("SelectV2", isValid, next, hidden));
      variables.set(
          COLLECTED,
          add(
              "TensorListSetItem",
              Map.of("element_dtype", type),
              variables.get(COLLECTED),
              variables.get(STEP),
              shown));
      variables.set(
          STEP, add("AddV2", Map.of("T", FormulaWriter.INT), variables.get(STEP), integer(1)));
      return formula
          .rewriter()
          .graph()
          .addFunction(function.returning(variables, types).build())
          .name();
    }

    /** cuDNN applies the reset gate after the product, as Keras's {@code reset_after} does. */
    private String gru(List<String> fromInput, List<String> fromState, String hidden) {
      String reset = real("Sigmoid", real("AddV2", fromInput.get(0), fromState.get(0)));
      String update = real("Sigmoid", real("AddV2", fromInput.get(1), fromState.get(1)));
      String fresh =
          real("Tanh", real("AddV2", fromInput.get(2), real("Mul", reset, fromState.get(2))));
      return real("AddV2", fresh, real("Mul", update, real("Sub", hidden, fresh)));
    }

    /** This step's item of a variable whose first axis is time. */
    private String current(int variable) {
      return add(
          "GatherV2",
          Map.of(
              "Tparams",
              types.get(variable),
              "Tindices",
              FormulaWriter.INT,
              "Taxis",
              FormulaWriter.INT),
          variables.get(variable),
          variables.get(STEP),
          integer(0));
    }

    private List<String> split(String tensor, CudnnMode mode) {
      String node =
          node(
              "Split",
              Map.of("T", AttrValues.of(type), "num_split", AttrValues.of(mode.gates)),
              integer(1),
              tensor);
      return FunctionSpec.outputs(node, "output", mode.gates);
    }

    private String integer(int value) {
      return constant(Tensor.ofLongs(FormulaWriter.INT, new long[0], value));
    }

    private String constant(Tensor value) {
      AttrValue tensor = AttrValue.newBuilder().setTensor(TensorProtos.toProto(value)).build();
      return node("Const", Map.of("dtype", AttrValues.of(value.dtype()), "value", tensor))
          + ":output:0";
    }

    private String real(String op, String... inputs) {
      return add(op, Map.of("T", type), inputs);
    }

    /** Returns the first output of a node that has only types for attributes. */
    private String add(String op, Map<String, DataType> typeAttrs, String... inputs) {
      Map<String, AttrValue> attrs = new HashMap<>();
      typeAttrs.forEach((name, value) -> attrs.put(name, AttrValues.of(value)));
      OpDef def = requireNonNull(requireNonNull(OpCatalogue.named(op)).signature()).def();
      return node(op, attrs, inputs) + ":" + def.getOutputArg(0).getName() + ":0";
    }

    private String node(String op, Map<String, AttrValue> attrs, String... inputs) {
      String name = op + "_" + nodes++;
      // Sorted, so that every run writes the same bytes.
      function.node(name, op, List.of(inputs)).putAllAttr(new TreeMap<>(attrs));
      return name;
    }
  }
}
