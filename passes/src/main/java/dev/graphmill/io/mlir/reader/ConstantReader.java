package dev.graphmill.io.mlir.reader;

import dev.graphmill.io.mlir.syntax.Allowance;
import dev.graphmill.io.mlir.syntax.Attribute;
import dev.graphmill.io.mlir.syntax.Cursor;
import dev.graphmill.io.mlir.syntax.StringLiterals;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.TensorProto;

/** Decodes constants, in each of their spellings. */
final class ConstantReader {
  static final String TENSOR_PREFIX = "tftensor$";

  /** A resource's bytes follow its alignment. */
  private static final int ALIGNMENT_BYTES = 4;

  private final Span file;
  private final Map<String, Integer> resources;
  private final Allowance allowance;

  ConstantReader(Span file, Map<String, Integer> resources, Allowance allowance) {
    this.file = file;
    this.resources = resources;
    this.allowance = allowance;
  }

  TensorProto read(Attribute.Typed constant) throws NoCounterpart {
    if (constant instanceof Attribute.Opaque opaque) {
      return ofProto(opaque);
    }
    DataType dtype = TensorTypes.dtype(constant.type());
    List<Long> sizes = constant.type().sizes();
    if (dtype != DataType.DT_STRING && Numerals.width(dtype) == 0) {
      throw new NoCounterpart("has a type which TensorFlow lacks");
    } else if (sizes == null || sizes.contains(-1L)) {
      throw new NoCounterpart("has no fixed shape");
    }
    ConstantValues elements = new ConstantValues(constant.type(), sizes);
    if (constant instanceof Attribute.Dense dense) {
      Cursor in = new Cursor(file, dense.start());
      elements.readLiteral(in, dense.end());
    } else if (constant instanceof Attribute.Resource resource) {
      Integer offset = resources.get(resource.key());
      if (offset == null) {
        throw new NoCounterpart("was elided");
      }
      Cursor in = new Cursor(file, offset);
      byte[] blob = StringLiterals.readHex(in);
      allowance.chargeBytes(blob.length);
      if (!elements.setBytes(
          Arrays.copyOfRange(blob, Math.min(ALIGNMENT_BYTES, blob.length), blob.length))) {
        throw in.errorAt(offset, "the resource's size does not fit the constant that uses it");
      }
    } else if (constant instanceof Attribute.Numeral numeral && dtype != DataType.DT_STRING) {
      elements.setAll(Numerals.bits(numeral.spelling(), numeral.type()));
    }
    return elements.build();
  }

  private TensorProto ofProto(Attribute.Opaque opaque) throws NoCounterpart {
    Cursor in = new Cursor(file, opaque.start());
    Span text = Span.of(StringLiterals.readHex(in));
    if (!AttrReader.startsWith(text, TENSOR_PREFIX)) {
      throw new NoCounterpart("was elided");
    }
    try {
      return AttrReader.afterPrefix(
          text, TENSOR_PREFIX, TensorProto.getDefaultInstance(), TensorProto.parser());
    } catch (GraphException e) {
      throw e.code() == ErrorCode.TEXT_SYNTAX
          ? in.errorAt(opaque.start(), "the string spells no TensorProto")
          : e;
    }
  }
}
