package dev.graphmill.facts.shape;

import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.tensorflow.proto.DataType;

/** Where shapes come from, and the ops that pass a tensor on whole. */
final class SourceRules {
  /** Up to this GraphDef version, a Placeholder's empty shape meant "unknown". */
  private static final int LAST_AMBIGUOUS_PLACEHOLDER = 21;

  private static final AttrsKey<Fact> CONSTANT = new AttrsKey<>();

  private SourceRules() {}

  static void register(Rules rules) {
    rules.fact("Const", node -> node.attrs.remember(CONSTANT, attrs -> constant(node)));
    rules.shape("Placeholder", SourceRules::placeholder);
    rules.shape("PlaceholderV2", node -> node.shapeAttr("shape"));
    // A caller promises the declared shape, but nothing holds the default to it.
    rules.shape("PlaceholderWithDefault", node -> node.shapeAttr("shape").join(node.shape(0)));
    // These hold only for a variable that is not among the ReshapedVariables.
    rules.shape("VariableV2", node -> node.shapeAttr("shape"));
    rules.fact("VarHandleOp", node -> new Fact(Shape.SCALAR, null, null, node.shapeAttr("shape")));
    rules.shape("ReadVariableOp", node -> node.input(0).handle());
    rules.shape("Assign", node -> node.shape(1));
    rules.shapes(
        "IteratorGetNext IteratorGetNextSync",
        node ->
            node.attrs.value("output_shapes").getList().getShapeList().stream()
                .map(Shape::of)
                .toList());
    rules.shape(
        "Fill Empty RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal"
            + " StatelessRandomUniform StatelessRandomUniformV2 StatelessRandomNormalV2",
        node -> node.asShape(0));
    rules.shape("Range", SourceRules::range);
    rules.shape(
        "VarIsInitializedOp IsVariableInitialized LookupTableSizeV2 L2Loss"
            + " ShardedFilename TensorListReserve TensorListFromTensor TensorListSetItem"
            + " TensorListPushBack EmptyTensorList TensorListLength TensorArraySizeV3"
            + " ScalarSummary HistogramSummary OptionalFromValue OptionalNone OptionalHasValue",
        node -> Shape.SCALAR);
    rules.dims(
        "TensorListStack", node -> Sizes.inserting(node.asShape(1).dims(), 0, Shape.UNKNOWN));

    rules.fact("Shape", node -> shapeValue(node, node.shape(0)));
    rules.fact("VariableShape", node -> shapeValue(node, node.input(0).handle()));
    rules.facts("ShapeN", node -> eachInput(node, input -> shapeValue(node, input.shape())));
    rules.fact("Rank", node -> count(node, node.shape(0).rank()));
    rules.fact("Size", node -> count(node, node.shape(0).elementCount()));

    rules.fact(
        "Identity RefIdentity StopGradient PreventGradient Snapshot LoopCond",
        node -> node.input(0));
    rules.facts("IdentityN", node -> eachInput(node, input -> input));
    rules.shape("EnsureShape", node -> node.shapeAttr("shape").meet(node.shape(0)));
    // Values stop at branches and frames: a constant there would need the right control input.
    rules.fact("Exit RefExit", node -> bare(node.input(0)));
    // A size that is not known may be another in the next iteration.
    rules.fact("NextIteration RefNextIteration", node -> bare(node.input(0).withoutSymbols()));
    rules.facts("Switch RefSwitch", node -> new Fact[] {bare(node.input(0)), bare(node.input(0))});
    rules.fact("Enter RefEnter", SourceRules::enter);
    rules.facts("Merge RefMerge", SourceRules::merge);
  }

  private static Fact constant(Node node) {
    DataType type = node.attrs.type("dtype");
    if (Types.isIndex(type) || type == DataType.DT_BOOL) {
      Tensor value = node.attrs.tensor("value", (long) Elements.MOST * DataTypes.width(type));
      if (value != null) {
        return Fact.of(value);
      }
    }
    return Fact.of(Shape.ofConstant(node.attrs));
  }

  private static Shape placeholder(Node node) {
    Shape shape = node.shapeAttr("shape");
    boolean ambiguous =
        shape.rank() == 0 && node.body.graph().producer() <= LAST_AMBIGUOUS_PLACEHOLDER;
    return ambiguous ? Shape.UNRANKED : shape;
  }

  private static Shape range(Node node) {
    if (Types.isIndex(node.outputType())
        && node.isKnown(0)
        && node.isKnown(2)
        && !node.isKnown(1)) {
      boolean counts = node.integer(0) == 0 && node.integer(2) == 1;
      return Shape.of(counts ? node.input(1).asSize() : Shape.UNKNOWN);
    }
    if (!node.isKnown(0)
        || !node.isKnown(1)
        || !node.isKnown(2)
        || !Types.isIndex(node.value(0).dtype())) {
      return Shape.ofRank(1);
    }
    long span = Math.subtractExact(node.integer(1), node.integer(0));
    long step = node.integer(2);
    Node.require(step != 0 && (span == 0 || (span > 0) == (step > 0)));
    // The kernel counts in the index type, which may overflow, or in doubles, which may round.
    long exact = node.value(0).dtype() == DataType.DT_INT32 ? Integer.MAX_VALUE : 1L << 52;
    return Math.addExact(Math.absExact(span), Math.absExact(step)) <= exact
        ? Shape.of(-Math.floorDiv(-span, step))
        : Shape.ofRank(1);
  }

  private static Fact shapeValue(Node node, Shape shape) {
    if (!shape.hasRank() || shape.rank() > Elements.MOST) {
      return Fact.of(Shape.ofRank(1));
    }
    long[] elements = Sizes.map(shape.dims(), Elements::ofDim);
    return Elements.toFact(node.outputType(), new long[] {elements.length}, elements);
  }

  private static Fact count(Node node, long count) {
    return count < 0
        ? Fact.of(Shape.SCALAR)
        : Elements.toFact(node.outputType(), new long[0], new long[] {count});
  }

  private static Fact[] eachInput(Node node, UnaryOperator<Fact> rule) {
    Fact[] outputs = new Fact[node.inputCount()];
    Arrays.setAll(outputs, slot -> rule.apply(node.input(slot)));
    return outputs;
  }

  private static Fact bare(Fact fact) {
    return new Fact(fact.shape(), null, null, fact.handle());
  }

  /** A loop variable may change shape from one iteration to the next. */
  private static Fact enter(Node node) {
    Shape shape = node.attrs.bool("is_constant") ? node.shape(0) : Shape.UNRANKED;
    return new Fact(shape, null, null, node.input(0).handle());
  }

  /** A back edge arrives as unknown, unless it carries the Merge's own handle round the loop. */
  private static Fact[] merge(Node node) {
    Fact joined = null;
    for (int slot = 0; slot < node.inputCount(); slot++) {
      if (!returnsUnchanged(node, slot)) {
        joined = joined == null ? node.input(slot) : joined.join(node.input(slot));
      }
    }
    return new Fact[] {joined == null ? Fact.UNKNOWN : bare(joined), Fact.of(Shape.SCALAR)};
  }

  private static boolean returnsUnchanged(Node merge, int slot) {
    Body body = merge.body;
    int at = body.inputNode(merge.index, slot);
    if (!body.is(at, Ops.NEXT_ITERATION) || merge.outputType() != DataType.DT_RESOURCE) {
      return false;
    }
    for (int steps = 0; steps < body.size() && body.dataInputCount(at) > 0; steps++) {
      at = body.inputNode(at, 0);
      if (!body.is(at, Ops.IDENTITY)) {
        return body.is(at, Ops.SWITCH)
            && body.dataInputCount(at) > 0
            && body.inputNode(at, 0) == merge.index;
      }
    }
    return false;
  }
}
