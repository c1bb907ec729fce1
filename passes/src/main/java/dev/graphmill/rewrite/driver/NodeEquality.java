package dev.graphmill.rewrite.driver;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.wire.Span;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Two pure nodes of a body compute the same if their op, device, inputs, control inputs and
 * attributes are equal.
 */
final class NodeEquality {
  private static final AttrsKey<Integer> MEANING_HASH = new AttrsKey<>();

  /** Up to this size, constants compare by value, however their files spell them. */
  private static final int SMALL_CONSTANT_BYTES = 512;

  private final Body body;

  NodeEquality(Body body) {
    this.body = body;
  }

  /** Quick, since it reads only samples of a long value. */
  int hashOf(int node) {
    int hash = scramble(body.opId(node), body.deviceId(node));
    int controls = 0; // a sum, since their order means nothing
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      int edge = scramble(body.inputNode(node, slot), body.inputPort(node, slot));
      if (slot < body.dataInputCount(node)) {
        hash = scramble(hash, edge);
      } else {
        controls += edge;
      }
    }
    Attrs attrs = body.attrs(node);
    int meaning =
        body.is(node, Ops.CONST)
            ? attrs.remember(MEANING_HASH, NodeEquality::hashOfConstant)
            : attrs.hashOfMeaning();
    return scramble(hash + controls, meaning);
  }

  /** Tells apart nodes whose samples are the same. */
  int hashOfEveryByte(int node) {
    return scramble(hashOf(node), checksumOfAttrs(node));
  }

  private int checksumOfAttrs(int node) {
    Tensor small = smallValueAt(node);
    if (small != null) {
      return small.dtype() == DataType.DT_STRING ? 0 : checksumOf(small.bytes());
    }
    int hash = 0;
    for (Map.Entry<String, Span> attr : body.attrs(node).meaning().entrySet()) {
      hash += scramble(attr.getKey().hashCode(), checksumOf(attr.getValue().buffer()));
    }
    return hash;
  }

  private static int checksumOf(ByteBuffer bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes);
    return (int) checksum.getValue();
  }

  private @Nullable Tensor smallValueAt(int node) {
    return body.is(node, Ops.CONST) ? smallValue(body.attrs(node)) : null;
  }

  private static int scramble(int first, int second) {
    long mixed =
        ((long) first << Integer.SIZE | Integer.toUnsignedLong(second)) * 0x9E3779B97F4A7C15L;
    return (int) ((mixed ^ mixed >>> 32) * 0x9E3779B97F4A7C15L >>> 32);
  }

  private static int hashOfConstant(Attrs attrs) {
    Tensor small = smallValue(attrs);
    return small != null ? small.hashCode() : attrs.hashOfMeaning();
  }

  private static @Nullable Tensor smallValue(Attrs constant) {
    return constant.hasAnnotations() ? null : constant.tensor("value", SMALL_CONSTANT_BYTES);
  }

  boolean areEqual(int one, int other) {
    return body.opId(one) == body.opId(other)
        && body.deviceId(one) == body.deviceId(other)
        && body.dataInputs(one).equals(body.dataInputs(other))
        && Arrays.equals(sortedControls(one), sortedControls(other))
        && (body.attrs(one) == body.attrs(other) || meaningOf(one).equals(meaningOf(other)));
  }

  private int[] sortedControls(int node) {
    int[] controls = body.controlInputs(node);
    Arrays.sort(controls);
    return controls;
  }

  private Object meaningOf(int node) {
    Tensor small = smallValueAt(node);
    return small != null ? small : body.attrs(node).meaning();
  }
}
