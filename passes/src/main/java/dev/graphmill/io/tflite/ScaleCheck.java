package dev.graphmill.io.tflite;

import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.layered.LayeredModel.Concern;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The quantization that TFLite's interpreter refuses, as it opens a model or as an operator
 * prepares to run on 8-bit integers. A faulty converter gets every layer wrong, so one note stands
 * for all the tensors.
 */
final class ScaleCheck {
  /** The one quantization that an operator's int8 output may have. */
  private record Fixed(float scale, int zeroPoint, float tolerance) {}

  private static final Map<String, Fixed> FIXED_OUTPUTS =
      Map.of(
          "SOFTMAX", new Fixed(1f / 256, -128, 0.001f),
          "LOG_SOFTMAX", new Fixed(16f / 256, 127, 0),
          "L2_NORMALIZATION", new Fixed(1f / 128, 0, 0));

  private static final Set<String> HAVE_WEIGHTS =
      Set.of("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV");

  /** How far a bias's scale may be from that of the product, in steps of the output. */
  private static final double BIAS_TOLERANCE = 0.02;

  private final Map<Concern, Map<TfliteTensor, String>> faults = new EnumMap<>(Concern.class);

  void addTensor(TfliteTensor tensor) {
    String fault = tensor.quantization().faultFor(tensor.shape());
    if (fault != null) {
      add(Concern.BAD_SCALES, tensor, fault);
    } else if (isInt8(tensor) && !tensor.quantization().hasPositiveScales()) {
      add(Concern.DOUBTFUL_SCALES, tensor, "has a scale that is not a positive number");
    }
  }

  void addOperator(String name, List<TfliteTensor> inputs, List<TfliteTensor> outputs) {
    int data = name.equals("TRANSPOSE_CONV") ? 2 : 0;
    if (inputs.size() <= data
        || outputs.isEmpty()
        || !isInt8(inputs.get(data))
        || !isInt8(outputs.get(0))) {
      return;
    }
    TfliteTensor output = outputs.get(0);
    if (HAVE_WEIGHTS.contains(name) && inputs.size() > 1) {
      checkWeights(name, inputs.get(data), inputs.get(1));
      int bias = Math.max(2, data + 1);
      if (bias < inputs.size() && !inputs.get(bias).quantization().isSymmetric()) {
        add(Concern.DOUBTFUL_SCALES, inputs.get(bias), "is a bias with a zero point other than 0");
      }
    }
    switch (name) {
      case "CONCATENATION" ->
          inputs.forEach(input -> requireSame(Concern.BAD_SCALES, name, input, output));
      case "MAX_POOL_2D", "PAD" ->
          requireSame(Concern.DOUBTFUL_SCALES, name, inputs.get(0), output);
      case "FULLY_CONNECTED" -> checkBias(inputs, output);
      default -> checkFixedOutput(name, output);
    }
  }

  void noteIn(LayeredModel model) {
    faults.forEach(
        (concern, byTensor) -> {
          Map.Entry<TfliteTensor, String> first = byTensor.entrySet().iterator().next();
          model.note(
              concern,
              null,
              "The interpreter %s the quantization of the tensor \"%s\", which %s%s"
                  .formatted(
                      concern == Concern.BAD_SCALES ? "refuses" : "may refuse",
                      first.getKey().name(),
                      first.getValue(),
                      byTensor.size() > 1 ? ", and of " + (byTensor.size() - 1) + " more" : ""));
        });
  }

  private void checkWeights(String name, TfliteTensor input, TfliteTensor weights) {
    for (TfliteTensor tensor : List.of(input, weights)) {
      if (isInt8(tensor) && !tensor.quantization().isPresent()) {
        add(Concern.BAD_SCALES, tensor, "has no scale, and " + name + " needs one");
      }
    }
    if (isInt8(weights) && !weights.quantization().isSymmetric()) {
      Concern concern = name.equals("CONV_2D") ? Concern.BAD_SCALES : Concern.DOUBTFUL_SCALES;
      add(concern, weights, "has a zero point other than 0, as the weights of " + name);
    }
  }

  private void checkBias(List<TfliteTensor> inputs, TfliteTensor output) {
    if (inputs.size() < 3
        || inputs.get(2) == TfliteTensor.ABSENT
        || inputs.get(1).quantization().scales().length != 1) {
      return;
    }
    double product =
        (double) inputs.get(0).quantization().scale() * inputs.get(1).quantization().scale();
    if (Math.abs(product - inputs.get(2).quantization().scale())
        > BIAS_TOLERANCE * output.quantization().scale()) {
      add(
          Concern.DOUBTFUL_SCALES,
          inputs.get(2),
          "is a bias whose scale is not that of the input times that of the weights");
    }
  }

  private void checkFixedOutput(String name, TfliteTensor output) {
    TfliteScales given = output.quantization();
    Fixed fixed = FIXED_OUTPUTS.get(name);
    if (fixed != null
        && (given.zeroPoint() != fixed.zeroPoint
            || Math.abs(given.scale() - fixed.scale) > fixed.tolerance * fixed.scale)) {
      add(
          Concern.BAD_SCALES,
          output,
          "needs the scale %s and the zero point %d, as the output of %s"
              .formatted(fixed.scale, fixed.zeroPoint, name));
    } else if (name.equals("LOGISTIC") && given.scale() != 1f / 256) {
      add(Concern.DOUBTFUL_SCALES, output, "needs the scale 1/256, as the output of LOGISTIC");
    }
  }

  private void requireSame(Concern concern, String name, TfliteTensor input, TfliteTensor output) {
    if (!input.quantization().isSameAs(output.quantization())) {
      add(concern, input, "differs in scale or zero point from the output of its " + name);
    }
  }

  private void add(Concern concern, TfliteTensor tensor, String fault) {
    faults.computeIfAbsent(concern, unused -> new LinkedHashMap<>()).putIfAbsent(tensor, fault);
  }

  private static boolean isInt8(TfliteTensor tensor) {
    return tensor.dtype().equals("int8");
  }
}
