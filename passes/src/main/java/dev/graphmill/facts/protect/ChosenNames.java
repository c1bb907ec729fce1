package dev.graphmill.facts.protect;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Body;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.Span;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Tells the tensors that somebody named, such as {@code logits} or {@code keep_prob}, from weights
 * and from those that TensorFlow named, such as {@code dense/MatMul} or {@code add_7}. People name
 * a tensor in order to fetch or feed it.
 */
public final class ChosenNames {
  /** Ends the name of a node that a rewrite has given another meaning. */
  public static final String REWRITTEN = "_rewritten";

  /** What TensorFlow's Python functions call a node, with the ops that they give that name. */
  private static final Set<String> LIBRARY_NAMES =
      pairs(
          "read: Identity",
          "input: Identity",
          "control_dependency: Identity",
          "switch_t: Identity",
          "switch_f: Identity",
          "pred_id: Identity",
          "pivot: Identity",
          "concat: Identity",
          "checkpoint_initializer: RestoreV2",
          "group_deps: NoOp",
          "update: NoOp",
          "truediv: RealDiv",
          "div: RealDiv",
          "stack: Pack Const",
          "packed: Pack",
          "unstack: Unpack",
          "zeros: Fill Const",
          "ones: Fill Const",
          "zeros_like: Fill Const",
          "ones_like: Fill Const",
          "random_uniform: Add AddV2 RandomUniformInt",
          "random_normal: Add AddV2",
          "truncated_normal: Add AddV2",
          "convolution: Conv2D Conv3D",
          "conv1d: Conv2D",
          "conv2d_transpose: Conv2DBackpropInput",
          "depthwise: DepthwiseConv2dNative",
          "separable_conv2d: Conv2D",
          "embedding_lookup: Gather GatherV2 ResourceGather",
          "l2_normalize: Mul",
          "clip_by_value: Maximum",
          "cond: If StatelessIf",
          "Tensordot: Reshape",
          "ToFloat: Cast",
          "ToInt32: Cast",
          "ToInt64: Cast",
          "MaxPool2D: MaxPool",
          "AvgPool2D: AvgPool",
          "SpatialSqueeze: Squeeze",
          "iteration_counter: Const",
          "loop_counter: Const",
          "maximum_iterations: Const",
          "time: Const",
          "clone: Const");

  /** TensorFlow's Python functions name everything inside these scopes. */
  private static final Set<String> LIBRARY_SCOPES =
      Set.of(
          "gradients",
          "gradient_tape",
          "save",
          "Initializer",
          "Regularizer",
          "Assert",
          "Func",
          "Tensordot",
          "moments",
          "random_uniform",
          "random_normal",
          "truncated_normal",
          "report_uninitialized_variables",
          "zero_fraction");

  /** Programs that write graphs number the nodes, as in {@code n17}. */
  private static final Pattern SERIAL_NAME = Pattern.compile("(n|node)_?\\d+");

  /** What these make of weights alone is a weight still. */
  private static final OpSet PREPARES_WEIGHTS =
      OpSet.of("Identity", "ReadVariableOp", "Cast", "Dequantize", "Reshape", "Transpose");

  private static final OpSet OPERANDS = OpSet.of("Const", "Pack");
  private static final OpSet DEQUANTIZE = OpSet.of("Dequantize");
  private static final int LONGEST_PREPARATION = 8;

  /** A longer list of integers or strings is a table, and no setting. */
  private static final int LARGEST_SETTING_BYTES = 512;

  private record Ending(Span stem, int op) {
    // Written out, as a record's own methods are slow until they have been compiled.
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Ending that && op == that.op && stem.equals(that.stem);
    }

    @Override
    public int hashCode() {
      return 31 * stem.hashCode() + op;
    }
  }

  private final Body top;

  /** By the last part of a name, without its number, and the op. A graph repeats a few of those. */
  private final Map<Ending, Boolean> namesOp = new HashMap<>();

  private ChosenNames(Body top) {
    this.top = top;
  }

  /** The nodes of a top level whose names somebody chose. */
  public static BitSet in(Body top) {
    ChosenNames names = new ChosenNames(top);
    BitSet chosen = new BitSet();
    for (int node : top.nodes()) {
      chosen.set(node, !names.isAutomatic(node) && !names.isWeight(node) && !names.isHandle(node));
    }
    return chosen;
  }

  private boolean isAutomatic(int node) {
    Span name = top.nameBytes(node);
    int last = name.end();
    while (last > name.start() && name.data()[last - 1] != '/') {
      last--;
    }
    Ending ending =
        new Ending(withoutNumber(new Span(name.data(), last, name.end())), top.opId(node));
    if (namesOp.computeIfAbsent(ending, this::namesOp)) {
      return true;
    }
    if (last == name.start()) {
      return SERIAL_NAME.matcher(name.text()).matches();
    }
    Span scope = new Span(name.data(), name.start(), last - 1);
    return scope.length() > 0
        && ((top.is(node, OPERANDS) && isReadBy(node, scope)) || isLibraryScope(scope));
  }

  private boolean namesOp(Ending ending) {
    String last = ending.stem().text();
    String op = top.graph().ops().get(ending.op()).name();
    return last.isEmpty()
        || plain(last).equals(plain(op))
        || OpCatalogue.named(last) != null // tools that freeze or fold keep the old op's name
        || last.endsWith(REWRITTEN)
        || LIBRARY_NAMES.contains(last + " " + op);
  }

  private static boolean isLibraryScope(Span scope) {
    for (int start = scope.start(), at = start; at <= scope.end(); at++) {
      if (at == scope.end() || scope.data()[at] == '/') {
        if (LIBRARY_SCOPES.contains(withoutNumber(new Span(scope.data(), start, at)).text())) {
          return true;
        }
        start = at + 1;
      }
    }
    return false;
  }

  /** A Python value that is passed to an op is named after it, as in {@code Reshape/shape}. */
  private boolean isReadBy(int node, Span reader) {
    for (int use = top.firstUse(node); use != Body.NONE; use = top.nextUse(use)) {
      if (top.nameBytes(top.useConsumer(use)).equals(reader)) {
        return true;
      }
    }
    return false;
  }

  private boolean isWeight(int node) {
    int source = node;
    for (int step = 0; step < LONGEST_PREPARATION && isPreparation(source); step++) {
      source = top.inputNode(source, 0);
    }
    if (!top.is(source, Ops.CONST)) {
      return top.is(source, Ops.VARIABLE);
    }
    DataType type = top.outputType(source, 0);
    boolean isSettingType =
        Types.isIndex(type) || type == DataType.DT_BOOL || type == DataType.DT_STRING;
    if (isSettingType) {
      return top.storedSize(source) > LARGEST_SETTING_BYTES;
    }
    return Shape.ofConstant(top.attrs(source)).rank() > 0 || isFrozenOrRange(source);
  }

  /** Callers cannot feed or fetch a table, an iterator or a dataset. */
  private boolean isHandle(int node) {
    DataType type = top.outputType(node, 0);
    return type == DataType.DT_RESOURCE || type == DataType.DT_VARIANT || Types.isRef(type);
  }

  private boolean isPreparation(int node) {
    return top.is(node, PREPARES_WEIGHTS) && top.dataInputCount(node) > 0;
  }

  /** A scalar that was a variable, or that is the range of a quantized weight. */
  private boolean isFrozenOrRange(int scalar) {
    int use = top.firstUse(scalar);
    return isReadBy(scalar, Span.of(top.name(scalar) + "/read"))
        || (use != Body.NONE && top.is(top.useConsumer(use), DEQUANTIZE));
  }

  /** {@code add_7} gives {@code add}. */
  private static Span withoutNumber(Span name) {
    int end = name.end();
    for (int at = end - 1; at >= name.start(); at--) {
      byte letter = name.data()[at];
      if (letter == '_' && at < end - 1) {
        end = at;
      } else if (letter < '0' || letter > '9') {
        break;
      }
    }
    return new Span(name.data(), name.start(), end);
  }

  /** Both {@code strided_slice} and {@code StridedSliceV2} give {@code stridedslice}. */
  private static String plain(String name) {
    String lower = name.replace("_", "").toLowerCase(Locale.ROOT);
    int length = lower.length();
    boolean versioned =
        length > 2
            && lower.charAt(length - 2) == 'v'
            && Character.isDigit(lower.charAt(length - 1));
    return versioned ? lower.substring(0, length - 2) : lower;
  }

  private static Set<String> pairs(String... lines) {
    Set<String> pairs = new HashSet<>();
    for (String line : lines) {
      String[] words = line.split(":? ", -1);
      Arrays.stream(words).skip(1).forEach(op -> pairs.add(words[0] + " " + op));
    }
    return Set.copyOf(pairs);
  }
}
