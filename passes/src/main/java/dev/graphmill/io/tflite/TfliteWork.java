package dev.graphmill.io.tflite;

import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Adds up the multiply-adds of one subgraph's operators. */
final class TfliteWork {
  /** These may multiply any number of times. */
  private static final Pattern UNKNOWN =
      Pattern.compile(
          "CUSTOM|WHILE|IF|CALL|DELEGATE|STABLEHLO_.*|.*(LSTM|RNN|SVDF)|CONV_3D_TRANSPOSE");

  /**
   * The file says 1 for each open size, even where a reshape has put several values of one row.
   * This is how many times as large as it says each tensor is.
   */
  private final Map<TfliteTensor, Double> factors = new IdentityHashMap<>();

  private final long rows;
  private double total;
  private boolean known;

  TfliteWork(List<TfliteTensor> inputs) {
    known = inputs.stream().allMatch(TfliteWork::hasOnlyOpenBatch);
    long[] firstSizes =
        inputs.stream()
            .mapToLong(input -> input.shape().length < 2 ? 1 : input.size(0))
            .distinct()
            .toArray();
    rows = firstSizes.length == 1 ? firstSizes[0] : 1;
  }

  void add(String operator, List<TfliteTensor> inputs, List<TfliteTensor> outputs) {
    known &= !UNKNOWN.matcher(operator).matches();
    if (inputs.isEmpty() || outputs.isEmpty()) {
      return;
    }
    double given = factorOf(inputs.get(0)) * inputs.get(0).elements();
    for (TfliteTensor output : outputs) {
      double size = Math.max(1, output.elements());
      double factor = inputs.stream().mapToDouble(this::factorOf).max().orElse(1);
      if (operator.equals("RESHAPE")) {
        factor = given / size;
      } else if (operator.equals("FULLY_CONNECTED") && inputs.size() > 1) {
        factor = given / inputs.get(1).size(-1) * inputs.get(1).size(0) / size;
      }
      factors.put(
          output, Arrays.stream(output.signature()).anyMatch(open -> open < 0) ? factor : 1);
    }
    if (inputs.size() < 2) {
      return;
    }
    TfliteTensor weights = inputs.get(1);
    TfliteTensor result = outputs.get(0);
    // A transposed convolution does the work of the convolution that it undoes.
    TfliteTensor counted =
        operator.equals("TRANSPOSE_CONV") ? inputs.get(inputs.size() > 2 ? 2 : 0) : result;
    double perElement =
        switch (operator) {
          case "FULLY_CONNECTED" -> weights.size(-1);
          case "CONV_2D" -> (double) weights.elements() / weights.size(0);
          case "DEPTHWISE_CONV_2D", "CONV_3D", "TRANSPOSE_CONV" ->
              (double) weights.elements() / weights.size(-1);
          // Whichever way the second matrix is turned, its side that the result lacks is summed.
          case "BATCH_MATMUL" -> (double) weights.size(-1) * weights.size(-2) / result.size(-1);
          default -> 0;
        };
    known &= perElement == 0 || operator.equals("FULLY_CONNECTED") || hasOnlyOpenBatch(counted);
    total += perElement * counted.elements() * factorOf(counted);
  }

  private static boolean hasOnlyOpenBatch(TfliteTensor tensor) {
    return Arrays.stream(tensor.signature()).skip(1).allMatch(size -> size >= 0);
  }

  private double factorOf(TfliteTensor tensor) {
    return factors.getOrDefault(tensor, 1.0);
  }

  @Nullable Long ofOneRow() {
    return known ? Math.round(total / rows) : null;
  }
}
