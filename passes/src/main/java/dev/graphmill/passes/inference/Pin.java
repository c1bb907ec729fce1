package dev.graphmill.passes.inference;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Exemption;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorMath;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SignatureDef;

/** With {@code --set pin.is_training=false}, that placeholder becomes {@code Const(false)}. */
public final class Pin implements Pass {
  private static final Option<Map<String, String>> VALUES =
      Option.family(
          "pin",
          "The value of the placeholder named after the dot: `false`, `0.5`, `[1,2]` or text.");

  private static final PassInfo INFO =
      new PassInfo("pin", "Fixes an input, such as is_training, to a value.")
          .mayChange("The input is gone, from signatures too.")
          .tolerance(Double.POSITIVE_INFINITY)
          .options(VALUES);

  private static final int LARGEST_VALUE = 1 << 20;

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    Body top = graph.top();
    Set<Integer> pinned = new HashSet<>();
    rewriter
        .options()
        .get(VALUES)
        .forEach(
            (name, text) -> {
              int node = Protection.nodeOf(top, name);
              if (node != Body.NONE && pin(rewriter.of(top), node, text)) {
                pinned.add(node);
              }
            });
    MetaGraph meta = rewriter.meta();
    if (meta != null && pinned.stream().anyMatch(node -> isSignatureInput(meta, top, node))) {
      rewriter.replaceMeta(withoutInputs(meta.withoutGraph(), top, pinned));
    }
    pinned.forEach(rewriter::releaseInput);
  }

  private static boolean pin(Rewriter rewriter, int node, String text) {
    Body top = rewriter.body();
    MetaGraph meta = rewriter.graph().meta();
    if (!top.is(node, Ops.PLACEHOLDER)) {
      rewriter.decline(node, "not-a-placeholder");
      return false;
    }
    // There the signature is also a function, whose arguments callers know.
    if (meta != null
        && meta.withoutGraph().hasObjectGraphDef()
        && isSignatureInput(meta, top, node)) {
      rewriter.decline(node, "object-graph");
      return false;
    }
    Tensor value =
        parse(text.strip(), top.outputType(node, 0), rewriter.shapes().shape(Output.of(node)));
    if (value == null) {
      throw new GraphException(
          ErrorCode.BAD_OPTION,
          "'"
              + text
              + "' does not fit "
              + top.describe(node)
              + ", which is "
              + Types.name(top.outputType(node, 0))
              + " "
              + rewriter.shapes().shape(Output.of(node)));
    }
    rewriter.graph().noteSharperShapes(top, node);
    return rewriter
        .edit(node)
        .assuming(Exemption.INPUT_IS_PINNED)
        .fold(node, List.of(value))
        .commit();
  }

  /** One value fills a static shape. Null if the text does not fit the type or the shape. */
  private static @Nullable Tensor parse(String text, DataType type, Shape declared) {
    boolean list = text.startsWith("[") && text.endsWith("]");
    String[] items =
        list
            ? text.substring(1, text.length() - 1).strip().split("\\s*,\\s*", -1)
            : new String[] {text};
    Tensor value = elements(items, type, list ? new long[] {items.length} : new long[0]);
    long count = declared.elementCount();
    if (value == null || !declared.hasRank()) {
      return value;
    }
    if (count == value.size()) {
      return value.reshape(declared.dims());
    }
    if (list) {
      return declared.rank() == 1 && count < 0 ? value : null;
    }
    return count >= 0 && count <= LARGEST_VALUE
        ? TensorMath.broadcastTo(value, declared.dims())
        : null;
  }

  private static @Nullable Tensor elements(String[] items, DataType type, long[] shape) {
    try {
      if (type == DataType.DT_STRING) {
        return Tensor.ofStrings(
            shape, Arrays.stream(items).map(item -> item.getBytes(UTF_8)).toArray(byte[][]::new));
      }
      if (DataTypes.isFloating(type)) {
        return Tensor.ofDoubles(
            type, shape, Arrays.stream(items).mapToDouble(Double::parseDouble).toArray());
      }
      if (type != DataType.DT_BOOL && !DataTypes.isInteger(type)) {
        return null;
      }
      long[] numbers =
          Arrays.stream(items)
              .mapToLong(
                  item ->
                      item.equalsIgnoreCase("true")
                          ? 1
                          : item.equalsIgnoreCase("false") ? 0 : Long.parseLong(item))
              .toArray();
      Tensor value = Tensor.ofLongs(type, shape, numbers);
      return Arrays.equals(value.toLongs(), numbers) ? value : null;
    } catch (NumberFormatException e) {
      return null;
    }
  }

  private static boolean isSignatureInput(MetaGraph meta, Body top, int node) {
    return meta.signatures().values().stream()
        .flatMap(signature -> signature.getInputsMap().values().stream())
        .anyMatch(input -> Protection.nodeOf(top, input.getName()) == node);
  }

  private static MetaGraphDef withoutInputs(MetaGraphDef meta, Body top, Set<Integer> pinned) {
    MetaGraphDef.Builder changed = meta.toBuilder();
    meta.getSignatureDefMap()
        .forEach(
            (name, signature) -> {
              SignatureDef.Builder rest = signature.toBuilder();
              signature
                  .getInputsMap()
                  .forEach(
                      (key, input) -> {
                        if (pinned.contains(Protection.nodeOf(top, input.getName()))) {
                          rest.removeInputs(key);
                        }
                      });
              changed.putSignatureDef(name, rest.build());
            });
    return changed.build();
  }
}
