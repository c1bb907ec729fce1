package dev.graphmill.io.tflite;

import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.layered.LayeredModel.Concern;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The quantization that TFLite's interpreter refuses, as it opens a model or as an operator
 * prepares to run on quantized integers. The demands are those of release 2.19. A faulty converter
 * gets every layer wrong, so one note stands for all the tensors.
 */
final class ScaleCheck {
  /** The one quantization that an operator's output may have. */
  private record Fixed(float scale, int zeroPoint, float tolerance) {}

  /** By the operator and the type of its data, as in {@link #kernelOf}. */
  private static final Map<String, Fixed> FIXED_OUTPUTS =
      Map.of(
          "SOFTMAX int8", new Fixed(1f / 256, -128, 0.001f),
          "SOFTMAX int16", new Fixed(1f / 32768, 0, 0.001f),
          "LOG_SOFTMAX int8", new Fixed(16f / 256, 127, 0),
          "LOG_SOFTMAX uint8", new Fixed(16f / 256, 255, 0),
          "L2_NORMALIZATION int8", new Fixed(1f / 128, 0, 0),
          "L2_NORMALIZATION uint8", new Fixed(1f / 128, 128, 0),
          "LOGISTIC int16", new Fixed(1f / 32768, 0, 0),
          "TANH int16", new Fixed(1f / 32768, 0, 0.001f));

  /** Many others, such as MUL and an 8-bit TANH, run without scales. */
  private static final Set<String> NEED_ALL_SCALES =
      Set.of(
          "ADD int8", "ADD uint8", "SQUARED_DIFFERENCE int8", "ABS int8", "LOG int8", "RSQRT int8");

  private static final Set<String> NEED_SYMMETRIC_INT16 =
      Set.of(
          "ADD",
          "SUB",
          "MUL",
          "BATCH_MATMUL",
          "CONCATENATION",
          "MEAN",
          "SUM",
          "RELU",
          "LOGISTIC",
          "SOFTMAX",
          "TANH");

  private static final Set<String> QUANTIZED = Set.of("int8", "uint8", "int16");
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
    int slot = name.equals("TRANSPOSE_CONV") ? 2 : 0;
    if (inputs.size() <= slot || outputs.isEmpty()) {
      return;
    }
    TfliteTensor data = inputs.get(slot);
    TfliteTensor output = outputs.get(0);
    if (name.equals("QUANTIZE")) {
      requireScale(name, output);
    } else if (output.dtype().equals("float32") && inputs.size() > 1) {
      checkHybrid(name, inputs.get(1));
    } else if (QUANTIZED.contains(data.dtype()) && data.dtype().equals(output.dtype())) {
      if (HAVE_WEIGHTS.contains(name) && inputs.size() > 1) {
        checkWeights(name, data, inputs.get(1), output);
        int bias = Math.max(2, slot + 1);
        if (bias < inputs.size() && inputs.get(bias) != TfliteTensor.ABSENT) {
          checkBiasZeroPoint(name, data, inputs.get(bias));
          checkBiasScale(name, data, inputs.get(1), inputs.get(bias), output);
        }
      } else {
        checkUnweighted(name, inputs, output);
      }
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

  /** An operator that computes floats from quantized weights. */
  private void checkHybrid(String name, TfliteTensor weights) {
    TfliteScales given = weights.quantization();
    if (name.equals("EMBEDDING_LOOKUP") && isEightBit(weights)) {
      if (given.isPresent() && Arrays.stream(given.zeroPoints()).findFirst().orElse(0) != 0) {
        addAsymmetric(Concern.BAD_SCALES, name, weights);
      }
    } else if (name.equals("DEPTHWISE_CONV_2D") && isInt8(weights)) {
      if (given.scales().length != weights.size(given.axis())) {
        add(
            Concern.BAD_SCALES,
            weights,
            "needs a scale for each channel, as the weights of " + name);
      }
    } else if (HAVE_WEIGHTS.contains(name) && isInt8(weights)) {
      if (name.equals("TRANSPOSE_CONV")) {
        requireScale(name, weights);
      }
      if (given.isByChannel() && !given.isSymmetric()) {
        addAsymmetric(Concern.DOUBTFUL_SCALES, name, weights);
      }
    }
  }

  private void checkWeights(
      String name, TfliteTensor data, TfliteTensor weights, TfliteTensor output) {
    requireScale(name, data);
    requireScale(name, weights);
    if (isInt8(weights) && !weights.quantization().isSymmetric()) {
      if (name.equals("CONV_2D") && !data.dtype().equals("uint8")) {
        addAsymmetric(Concern.BAD_SCALES, name, weights);
      } else if (isInt8(data)
          && (name.equals("DEPTHWISE_CONV_2D") || weights.quantization().isByChannel())) {
        addAsymmetric(Concern.DOUBTFUL_SCALES, name, weights);
      }
    }
    requireSymmetricInt16(name, data);
    requireSymmetricInt16(name, output);
  }

  private void checkBiasZeroPoint(String name, TfliteTensor data, TfliteTensor bias) {
    TfliteScales given = bias.quantization();
    boolean isIgnored =
        name.equals("FULLY_CONNECTED") || kernelOf(name, data).equals("TRANSPOSE_CONV uint8");
    if (given.zeroPoint() != 0 && !isIgnored) {
      addAsymmetric(Concern.BAD_SCALES, name, bias);
    } else if (isInt8(data) && given.isByChannel() && !given.isSymmetric()) {
      addAsymmetric(Concern.DOUBTFUL_SCALES, name, bias);
    }
  }

  private void checkBiasScale(
      String name,
      TfliteTensor data,
      TfliteTensor weights,
      TfliteTensor bias,
      TfliteTensor output) {
    if (weights.quantization().scales().length != 1
        || !(name.equals("FULLY_CONNECTED") || data.dtype().equals("uint8"))) {
      return;
    }
    requireScale(name, output);
    double product = (double) data.quantization().scale() * weights.quantization().scale();
    if (data.quantization().isPresent()
        && output.quantization().isPresent()
        && Math.abs(product - bias.quantization().scale())
            > BIAS_TOLERANCE * output.quantization().scale()) {
      add(
          Concern.DOUBTFUL_SCALES,
          bias,
          "is a bias whose scale is not that of the input times that of the weights");
    }
  }

  private void checkUnweighted(String name, List<TfliteTensor> inputs, TfliteTensor output) {
    String kernel = kernelOf(name, output);
    if (NEED_ALL_SCALES.contains(kernel)) {
      inputs.forEach(input -> requireScale(name, input));
      requireScale(name, output);
    }
    if (NEED_SYMMETRIC_INT16.contains(name)) {
      inputs.forEach(input -> requireSymmetricInt16(name, input));
      requireSymmetricInt16(name, output);
    }
    switch (kernel) {
      case "SUB int8", "SUB uint8" -> inputs.forEach(input -> requireScale(name, input));
      case "CONCATENATION int8" ->
          inputs.forEach(input -> requireSame(Concern.BAD_SCALES, name, input, output));
      case "REDUCE_MAX int8",
          "REDUCE_MAX uint8",
          "REDUCE_MAX int16",
          "REDUCE_MIN int8",
          "REDUCE_MIN uint8",
          "REDUCE_MIN int16" ->
          requireSame(Concern.BAD_SCALES, name, inputs.get(0), output);
      case "MAX_POOL_2D int8", "MAX_POOL_2D uint8", "PAD int8", "PAD uint8" -> {
        // Only XNNPACK compares them, and it takes no operator that lacks a scale.
        if (inputs.get(0).quantization().isPresent() && output.quantization().isPresent()) {
          requireSame(Concern.DOUBTFUL_SCALES, name, inputs.get(0), output);
        }
      }
      case "LOGISTIC int8", "LOGISTIC uint8" -> {
        requireScale(name, output);
        if (output.quantization().isPresent() && output.quantization().scale() != 1f / 256) {
          add(Concern.DOUBTFUL_SCALES, output, "needs the scale 1/256, as the output of LOGISTIC");
        }
      }
      default -> checkFixedOutput(name, output);
    }
  }

  private void checkFixedOutput(String name, TfliteTensor output) {
    TfliteScales given = output.quantization();
    Fixed fixed = FIXED_OUTPUTS.get(kernelOf(name, output));
    if (fixed != null
        && (given.zeroPoint() != fixed.zeroPoint
            || Math.abs(given.scale() - fixed.scale) > fixed.tolerance * fixed.scale)) {
      add(
          Concern.BAD_SCALES,
          output,
          "needs the scale %s and the zero point %d, as the output of %s"
              .formatted(fixed.scale, fixed.zeroPoint, name));
    }
  }

  private void requireScale(String name, TfliteTensor tensor) {
    if (QUANTIZED.contains(tensor.dtype()) && !tensor.quantization().isPresent()) {
      add(Concern.BAD_SCALES, tensor, "has no scale, and " + name + " needs one");
    }
  }

  private void requireSymmetricInt16(String name, TfliteTensor tensor) {
    if (tensor.dtype().equals("int16") && tensor.quantization().zeroPoint() != 0) {
      addAsymmetric(Concern.BAD_SCALES, name, tensor);
    }
  }

  private void addAsymmetric(Concern concern, String name, TfliteTensor tensor) {
    add(concern, tensor, "has a zero point other than 0, and " + name + " needs 0");
  }

  private void requireSame(Concern concern, String name, TfliteTensor input, TfliteTensor output) {
    if (!input.quantization().isSameAs(output.quantization())) {
      add(concern, input, "differs in scale or zero point from the output of its " + name);
    }
  }

  private void add(Concern concern, TfliteTensor tensor, String fault) {
    faults.computeIfAbsent(concern, unused -> new LinkedHashMap<>()).putIfAbsent(tensor, fault);
  }

  private static String kernelOf(String name, TfliteTensor data) {
    return name + " " + data.dtype();
  }

  private static boolean isEightBit(TfliteTensor tensor) {
    return isInt8(tensor) || tensor.dtype().equals("uint8");
  }

  private static boolean isInt8(TfliteTensor tensor) {
    return tensor.dtype().equals("int8");
  }
}
