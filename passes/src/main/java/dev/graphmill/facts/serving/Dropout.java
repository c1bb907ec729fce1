package dev.graphmill.facts.serving;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * One dropout, in any of the forms that TensorFlow and Keras have written. With {@code u} uniform
 * noise, and {@code scaled} either {@code x / keep} or {@code x * (1 / keep)}:
 *
 * <pre>
 * scaled * floor(keep + u)     scaled * cast(u >= rate)     select(u >= rate, scaled, 0)
 * </pre>
 *
 * <p>Written by hand, the mask may be {@code u < keep}, and may come before the scale.
 *
 * @param noise the node that draws {@code u}
 * @param mask the node that says which values are kept
 * @param masked the node that applies the mask, which is the result unless the scale comes after it
 * @param threshold the rate, or with {@code isKeep} the share that is kept
 */
public record Dropout(
    Body body,
    int noise,
    int mask,
    int masked,
    int result,
    Output input,
    Output threshold,
    boolean isKeep) {
  public static final OpSet NOISE =
      OpSet.of("RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2");
  private static final OpSet ADD = OpSet.of("Add", "AddV2");
  private static final OpSet MUL = OpSet.of("Mul");
  private static final OpSet SUB = OpSet.of("Sub");
  private static final OpSet DIV = OpSet.of("RealDiv", "Div");
  private static final OpSet FLOOR = OpSet.of("Floor");
  private static final OpSet CAST = OpSet.of("Cast");
  private static final OpSet AT_LEAST = OpSet.of("GreaterEqual", "Greater");
  private static final OpSet BELOW = OpSet.of("Less", "LessEqual");
  private static final OpSet SELECT = OpSet.of("Select", "SelectV2");

  /** A rate and its scale are each rounded to their type, which may have 16 bits. */
  private static final double ROUNDING = 0.01;

  /** The dropouts that a node of {@link #NOISE} decides. */
  public static List<Dropout> drawnBy(Site noise, KnownScalars scalars) {
    return new Search(noise.body(), noise.node(), scalars).find();
  }

  /** The share of the values that it drops; empty if that is not the same in every run. */
  public OptionalDouble rate(KnownScalars scalars) {
    return scalars.of(body, threshold).stream().map(value -> isKeep ? 1 - value : value).findAny();
  }

  /** Walks from the noise to the masks that are made of it, and on to what they mask. */
  private static final class Search {
    private final Body body;
    private final int noise;
    private final KnownScalars scalars;
    private final List<Dropout> found = new ArrayList<>();

    Search(Body body, int noise, KnownScalars scalars) {
      this.body = body;
      this.noise = noise;
      this.scalars = scalars;
    }

    List<Dropout> find() {
      // A range from 0 to 1 is often spelled out, as u * (1 - 0) + 0.
      int uniform = pastNeutral(pastNeutral(noise, MUL, 1), ADD, 0);
      for (int sum : readers(uniform, ADD, 2)) {
        for (int mask : readers(sum, FLOOR, 1)) {
          products(mask, other(sum, uniform), true);
        }
      }
      readers(uniform, AT_LEAST, 2).forEach(test -> maskedBy(test, uniform, false));
      readers(uniform, BELOW, 2).forEach(test -> maskedBy(test, uniform, true));
      return found;
    }

    private void maskedBy(int test, int uniform, boolean isKeep) {
      if (body.inputNode(test, 0) != uniform) {
        return;
      }
      Output threshold = body.input(test, 1);
      readers(test, CAST, 1).forEach(mask -> products(mask, threshold, isKeep));
      for (int select : readers(test, SELECT, 3)) {
        if (body.inputNode(select, 0) == test && isZero(body.input(select, 2))) {
          add(test, select, body.input(select, 1), threshold, isKeep);
        }
      }
    }

    private void products(int mask, Output threshold, boolean isKeep) {
      readers(mask, MUL, 2)
          .forEach(product -> add(mask, product, other(product, mask), threshold, isKeep));
    }

    private void add(int mask, int masked, Output operand, Output threshold, boolean isKeep) {
      Output input = unscaled(operand.node(), threshold, isKeep);
      if (input != null) {
        found.add(new Dropout(body, noise, mask, masked, masked, input, threshold, isKeep));
      } else if (body.useCount(masked) == 1) {
        int scaler = body.useConsumer(body.firstUse(masked));
        if (Output.of(masked).equals(unscaled(scaler, threshold, isKeep))) {
          found.add(new Dropout(body, noise, mask, masked, scaler, operand, threshold, isKeep));
        }
      }
    }

    /** What the node divides by the share that is kept; null if it does something else. */
    private @Nullable Output unscaled(int scaler, Output threshold, boolean isKeep) {
      if (body.dataInputCount(scaler) != 2) {
        return null;
      }
      Output first = body.input(scaler, 0);
      Output second = body.input(scaler, 1);
      Output input = null;
      if (body.is(scaler, DIV) && isKeptShare(second, threshold, isKeep)) {
        input = first;
      } else if (body.is(scaler, MUL)) {
        input =
            isScale(second, threshold, isKeep)
                ? first
                : isScale(first, threshold, isKeep) ? second : null;
      }
      return input;
    }

    private boolean isKeptShare(Output share, Output threshold, boolean isKeep) {
      boolean byStructure =
          isKeep ? share.equals(threshold) : threshold.equals(operandAfterOne(share, SUB));
      return byStructure || agrees(scalars.of(body, share), threshold, isKeep);
    }

    private boolean isScale(Output scale, Output threshold, boolean isKeep) {
      Output divisor = operandAfterOne(scale, DIV);
      return (divisor != null && isKeptShare(divisor, threshold, isKeep))
          || agrees(
              scalars.of(body, scale).stream().map(value -> 1 / value).findAny(),
              threshold,
              isKeep);
    }

    private boolean agrees(OptionalDouble kept, Output threshold, boolean isKeep) {
      return kept.isPresent()
          && scalars.of(body, threshold).stream()
              .anyMatch(
                  value ->
                      Math.abs((isKeep ? value : 1 - value) - kept.getAsDouble())
                          < ROUNDING * Math.max(value, kept.getAsDouble()));
    }

    /** The y of {@code 1 - y} or {@code 1 / y}; null for any other tensor. */
    private @Nullable Output operandAfterOne(Output tensor, OpSet op) {
      int node = tensor.node();
      return body.is(node, op) && body.dataInputCount(node) == 2 && is(body.input(node, 0), 1)
          ? body.input(node, 1)
          : null;
    }

    private boolean isZero(Output tensor) {
      return body.opName(tensor.node()).equals("ZerosLike") || is(tensor, 0);
    }

    private boolean is(Output tensor, double value) {
      return scalars.of(body, tensor).equals(OptionalDouble.of(value));
    }

    private int pastNeutral(int node, OpSet op, double neutral) {
      return readers(node, op, 2).stream()
          .filter(reader -> is(other(reader, node), neutral))
          .findFirst()
          .orElse(node);
    }

    private List<Integer> readers(int node, OpSet op, int inputs) {
      return Arrays.stream(body.consumers(node))
          .filter(
              reader ->
                  body.is(reader, op)
                      && body.dataInputCount(reader) == inputs
                      && body.dataInputs(reader).contains(Output.of(node)))
          .boxed()
          .toList();
    }

    private Output other(int binary, int operand) {
      return body.input(binary, body.inputNode(binary, 0) == operand ? 1 : 0);
    }
  }
}
