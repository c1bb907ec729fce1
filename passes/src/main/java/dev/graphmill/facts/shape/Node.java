package dev.graphmill.facts.shape;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.wire.Span;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

/** One node as a rule sees it: its attributes and what is known of its inputs. */
final class Node {
  /** No real tensor has more axes; TensorFlow's own limit is 254. */
  static final int MAX_RANK = 254;

  /** Thrown by a rule that cannot go on. The node's outputs are then unknown. */
  static final class Unsure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Unsure() {
      super(null, null, false, false);
    }
  }

  final Body body;
  final int index;
  final Attrs attrs;
  final Fact[] inputs;
  private Fact @Nullable [] ruleOutputs;

  Node(Body body, int index, Fact[] inputs) {
    this.body = body;
    this.index = index;
    this.attrs = body.attrs(index);
    this.inputs = inputs;
  }

  static void require(boolean holds) {
    if (!holds) {
      throw new Unsure();
    }
  }

  /** An axis that may count from the end, as an index. */
  static int axis(long axis, int rank) {
    require(axis >= -rank && axis < rank);
    return (int) (axis < 0 ? axis + rank : axis);
  }

  /** What the op's shape rule gives; nothing if it has none, or cannot tell. The rule runs once. */
  Fact[] ruleOutputs() {
    if (ruleOutputs == null) {
      ruleOutputs = Rules.apply(this);
    }
    return ruleOutputs;
  }

  String op() {
    return body.opName(index);
  }

  DataType outputType() {
    return body.outputType(index, 0);
  }

  int inputCount() {
    return inputs.length;
  }

  /** Negative slots count from the end. */
  Fact input(int slot) {
    return inputs[axis(slot, inputs.length)];
  }

  Shape shape(int slot) {
    return input(slot).shape();
  }

  /** The sizes of an input whose rank must be known. */
  long[] dims(int slot) {
    require(shape(slot).hasRank());
    return shape(slot).dims();
  }

  /** The sizes of an input that the op demands to have this rank. */
  long[] dims(int slot, int rank) {
    Shape shape = shape(slot).hasRank() ? shape(slot) : Shape.ofRank(rank);
    require(shape.rank() == rank);
    return shape.dims();
  }

  boolean isKnown(int slot) {
    return input(slot).value() != null;
  }

  boolean allInputsKnown() {
    for (Fact input : inputs) {
      if (input.value() == null) {
        return false;
      }
    }
    return true;
  }

  Tensor value(int slot) {
    Tensor value = input(slot).value();
    if (value == null) {
      throw new Unsure();
    }
    return value;
  }

  /** The values of an integer input that must be known in full. */
  long[] integers(int slot) {
    require(DataTypes.isInteger(value(slot).dtype()));
    return value(slot).toLongs();
  }

  long integer(int slot) {
    long[] values = integers(slot);
    require(values.length == 1);
    return values[0];
  }

  /** An integer input's {@link Elements}, of which at least the number must be known. */
  long[] elements(int slot) {
    long[] elements = input(slot).elements();
    if (elements == null) {
      throw new Unsure();
    }
    return elements;
  }

  /** The shape that an input's values spell. */
  Shape asShape(int slot) {
    require(shape(slot).rank() == 1);
    return Shape.of(Sizes.map(elements(slot), Elements::toDim));
  }

  Shape shapeAttr(String name) {
    Span shape = attrs.raw(name).fieldIfPresent(AttrValue.SHAPE_FIELD_NUMBER);
    return shape == null ? Shape.UNRANKED : Shape.decode(shape);
  }

  boolean channelsFirst() {
    return attrs.string("data_format").startsWith("NC");
  }
}
