package dev.graphmill.io.mlir.reader;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.io.mlir.syntax.Type;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

/** Adds the attributes that TensorFlow leaves out of the text because the types tell them. */
final class DerivedAttrs {
  /** No op has nearly so many lists. */
  private static final int MOST_SEGMENT_BYTES = 1024;

  private final OpDef def;
  private final Map<String, AttrValue> attrs;

  /** The type attributes that some tensor has agreed with or set. */
  private final Set<String> settled = new HashSet<>();

  DerivedAttrs(OpDef def, Map<String, AttrValue> attrs) {
    this.def = def;
    this.attrs = attrs;
  }

  /** Returns how many results each output of the definition stands for. */
  int[] derive(List<Type> operands, List<Type> results) throws NoCounterpart {
    fromArguments(
        def.getInputArgList(), operands, segments("operandSegmentSizes", "operand_segment_sizes"));
    int[] widths =
        fromArguments(
            def.getOutputArgList(),
            results,
            segments("resultSegmentSizes", "result_segment_sizes"));
    for (OpDef.AttrDef attr : def.getAttrList()) {
      fromResults(attr, results);
    }
    return widths;
  }

  private long @Nullable [] segments(String name, String formerName) {
    AttrValue given = attrs.containsKey(name) ? attrs.remove(name) : attrs.remove(formerName);
    if (given == null) {
      return null;
    }
    Tensor dense =
        given.hasTensor() ? TensorProtos.decode(given.getTensor(), MOST_SEGMENT_BYTES) : null;
    return dense != null && Types.isIndex(dense.dtype())
        ? IntStream.range(0, dense.size()).mapToLong(dense::getLong).toArray()
        : given.getList().getIList().stream().mapToLong(size -> size).toArray();
  }

  private int[] fromArguments(List<OpDef.ArgDef> args, List<Type> types, long @Nullable [] segments)
      throws NoCounterpart {
    long[] sizes =
        segments != null && segments.length == args.size() ? segments : widths(args, types.size());
    int[] widths = new int[args.size()];
    int first = 0;
    for (int index = 0; index < widths.length; index++) {
      if (sizes[index] < 0 || sizes[index] > types.size() - first) {
        throw misfit();
      }
      widths[index] = (int) sizes[index];
      fromArgument(args.get(index), types.subList(first, first + widths[index]));
      first += widths[index];
    }
    if (first != types.size()) {
      throw misfit();
    }
    return widths;
  }

  private static NoCounterpart misfit() {
    return new NoCounterpart("has other operands or results than TensorFlow's op");
  }

  /** The attribute that says how long a list is; empty for a single tensor. */
  private static String lengthAttr(OpDef.ArgDef arg) {
    return arg.getNumberAttr().isEmpty() ? arg.getTypeListAttr() : arg.getNumberAttr();
  }

  /**
   * Lists of one length share what the single tensors leave, whatever a stale attribute says. Where
   * there are several lengths, all but one must be given.
   */
  private long[] widths(List<OpDef.ArgDef> args, int total) throws NoCounterpart {
    String some = "";
    boolean several = false;
    for (OpDef.ArgDef arg : args) {
      String key = lengthAttr(arg);
      several |= !key.isEmpty() && !some.isEmpty() && !key.equals(some);
      some = key.isEmpty() ? some : key;
    }
    long[] widths = new long[args.size()];
    List<Integer> open = new ArrayList<>(0);
    long left = total;
    for (int index = 0; index < widths.length; index++) {
      String key = lengthAttr(args.get(index));
      AttrValue given = several ? attrs.get(key) : null;
      if (key.isEmpty()) {
        widths[index] = 1;
      } else if (given != null) {
        widths[index] = given.hasList() ? given.getList().getTypeCount() : given.getI();
      } else if (open.isEmpty() || key.equals(lengthAttr(args.get(open.get(0))))) {
        open.add(index);
      } else {
        throw new NoCounterpart("does not say where its lists of tensors end");
      }
      left -= widths[index];
    }
    for (int index : open) {
      widths[index] = left / open.size();
    }
    return widths;
  }

  private void fromArgument(OpDef.ArgDef arg, List<Type> types) throws NoCounterpart {
    if (!arg.getNumberAttr().isEmpty()) {
      attrs.put(arg.getNumberAttr(), AttrValues.of(types.size()));
    }
    if (!arg.getTypeListAttr().isEmpty()) {
      List<DataType> all = new ArrayList<>();
      for (Type type : types) {
        all.add(dtype(type));
      }
      attrs.put(arg.getTypeListAttr(), AttrValues.types(all));
    } else if (!arg.getTypeAttr().isEmpty() && !types.isEmpty() && settled.add(arg.getTypeAttr())) {
      DataType type = dtype(types.get(0));
      AttrValue given = attrs.get(arg.getTypeAttr());
      if (given == null || Types.base(given.getType()) != type) {
        attrs.put(arg.getTypeAttr(), AttrValues.of(type));
      }
    }
  }

  private static DataType dtype(Type type) throws NoCounterpart {
    DataType dtype = TensorTypes.dtype(type);
    if (!Types.isKnown(dtype)) {
      throw new NoCounterpart("has a type which TensorFlow lacks");
    }
    return Types.base(dtype);
  }

  /** Shapes, and what a handle holds, are in the types of the results. */
  private void fromResults(OpDef.AttrDef attr, List<Type> results) throws NoCounterpart {
    String name = attr.getName();
    AttrValue given = attrs.get(name);
    if (name.equals("output_shapes") || name.equals("shapes")) {
      boolean onePerResult =
          def.getOutputArgCount() == 1 && !def.getOutputArg(0).getTypeListAttr().isEmpty();
      int listed = given == null ? -1 : given.getList().getShapeCount();
      if (onePerResult && listed != 0 && listed != results.size()) {
        attrs.put(
            name,
            AttrValues.shapes(
                results.stream().map(type -> TensorTypes.shape(type.sizes())).toList()));
      }
    } else if (given == null && results.size() == 1) {
      Type result = results.get(0);
      boolean ofContents = def.getName().equals("VarHandleOp") || name.equals("element_dtype");
      if (ofContents && (name.equals("shape") || attr.getType().equals("type"))) {
        if (result.contents().size() != 1) {
          throw new NoCounterpart("does not say what its handle holds");
        }
        Type held = result.contents().get(0);
        attrs.put(
            name,
            name.equals("shape")
                ? AttrValues.shape(TensorTypes.shape(held.sizes()))
                : AttrValues.of(dtype(held)));
      } else if (name.equals("shape")
          && attr.getType().equals("shape")
          && !TensorTypes.dtype(result).equals(DataType.DT_RESOURCE)) {
        attrs.put(name, AttrValues.shape(TensorTypes.shape(result.sizes())));
      }
    }
  }
}
