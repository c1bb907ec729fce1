package dev.graphmill.testing;

import dev.graphmill.tensor.TensorMath;
import dev.graphmill.testing.RandomProgram.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The straight-line steps of a {@link RandomProgram}. */
final class RandomMath {
  private final RandomBody body;
  private final RandomProgram program;
  private final Random random;

  RandomMath(RandomBody body) {
    this.body = body;
    this.program = body.program;
    this.random = program.random;
  }

  Value any(Value x) {
    int kind = random.nextInt(14);
    if (kind < 2 || size(x) > 400) {
      return unary(x);
    }
    if (kind < 5) {
      return binary(x);
    }
    if (kind == 5 || x.dims().isEmpty()) {
      return program.chance(2) ? new Value(weights(List.of(2, 3)), List.of(2, 3)) : expand(x);
    }
    return switch (kind) {
      case 6 -> reshape(x);
      case 7 -> transpose(program.chance(2) ? transpose(x) : x);
      case 8 -> slice(x);
      case 9 -> join(x);
      case 10 -> reduce(x);
      default ->
          x.dims().size() == 4 ? convolve(x) : x.dims().size() == 2 ? multiply(x) : reshape(x);
    };
  }

  private static int size(Value x) {
    return x.dims().stream().reduce(1, (a, b) -> a * b);
  }

  private static List<Integer> with(List<Integer> dims, int axis, int size) {
    List<Integer> changed = new ArrayList<>(dims);
    changed.set(axis, size);
    return changed;
  }

  private String weights(List<Integer> dims) {
    return body.constant(
        "float" + dims + program.pick("", "", "", "{1.0}", "{0.0}", "{-0.0}", "{-0.5}"));
  }

  private Value unary(Value x) {
    String op =
        program.pick(
            "Neg",
            "Neg",
            "Abs",
            "Relu",
            "Tanh",
            "Identity",
            "Identity",
            "StopGradient",
            "ZerosLike",
            "OnesLike",
            "AddN",
            "Cast");
    String name = body.add(op, x.name(), body.someControl(), op.equals("Cast") ? "DstT=float" : "");
    if (program.chance(8)) {
      name = body.add("IdentityN", body.recent().name(), name) + ":1";
    } else if (program.chance(8)) {
      name = body.add("Rsqrt", body.add("AddV2", body.add("Square", name), body.constant("1.5")));
    } else if (program.chance(8)) {
      name = body.add("Identity", name, "^" + body.add("NoOp", "^" + name, body.someControl()));
    }
    return new Value(name, x.dims());
  }

  private Value binary(Value x) {
    Value y = body.recent();
    long[] both = TensorMath.broadcastShape(longs(x), longs(y));
    if (both == null || program.chance(2)) {
      List<Integer> dims =
          new ArrayList<>(x.dims().subList(random.nextInt(x.dims().size() + 1), x.dims().size()));
      dims.replaceAll(size -> program.chance(3) ? 1 : size);
      if (dims.size() == x.dims().size() && dims.size() < 4 && program.chance(3)) {
        dims.add(0, 1 + random.nextInt(2));
      }
      y = new Value(weights(dims), dims);
      both = TensorMath.broadcastShape(longs(x), longs(y));
    }
    if (program.chance(6)) {
      y = new Value(body.add("Mul", body.add("Neg", y.name()), y.name()), y.dims());
    }
    boolean swap = program.chance(3);
    String first = (swap ? y : x).name();
    String second = (swap ? x : y).name();
    String name =
        program.chance(10)
            ? body.add(
                "SelectV2",
                program.chance(2) ? body.predicate : body.constant(random.nextBoolean()),
                first,
                second)
            : body.add(
                program.pick("AddV2", "Add", "Sub", "Mul", "Mul", "Maximum"),
                first,
                second,
                body.someControl());
    return new Value(name, Arrays.stream(both).mapToObj(size -> (int) size).toList());
  }

  private static long[] longs(Value x) {
    return x.dims().stream().mapToLong(size -> size).toArray();
  }

  private Value expand(Value x) {
    int axis = random.nextInt(x.dims().size() + 1);
    String name = body.add("ExpandDims", x.name(), body.constant(axis));
    if (x.dims().size() >= 4 || program.chance(2)) {
      return new Value(body.add("Squeeze", name, "squeeze_dims=[" + axis + "]"), x.dims());
    }
    List<Integer> dims = new ArrayList<>(x.dims());
    dims.add(axis, 1);
    return new Value(name, dims);
  }

  private String sizeOf(Value x, int axis) {
    String shape = body.add("Shape", x.name());
    return program.chance(2)
        ? body.add("GatherV2", shape, body.constant(axis), body.constant(0))
        : body.add(
            "StridedSlice",
            shape,
            body.constant(List.of(axis)),
            body.constant(List.of(axis + 1)),
            body.constant("[1]"),
            "shrink_axis_mask=1");
  }

  private Value reshape(Value x) {
    int rows = x.dims().get(0);
    List<Integer> flat = List.of(rows, size(x) / rows);
    return switch (random.nextInt(5)) {
      case 0 -> new Value(body.add("Reshape", x.name(), body.add("Shape", x.name())), x.dims());
      case 1 ->
          new Value(body.add("Reshape", x.name(), body.constant(List.of(-1, flat.get(1)))), flat);
      case 2 ->
          new Value(
              body.add(
                  "Fill",
                  body.add("Shape", x.name()),
                  body.add("Cast", body.add(program.pick("Size", "Rank"), x.name()), "DstT=float")),
              x.dims());
      default ->
          new Value(
              body.add(
                  "Reshape",
                  x.name(),
                  body.add(
                      "Pack", sizeOf(x, 0), body.constant(program.chance(2) ? -1 : flat.get(1)))),
              flat);
    };
  }

  private Value transpose(Value x) {
    List<Integer> perm = new ArrayList<>(IntStream.range(0, x.dims().size()).boxed().toList());
    Collections.shuffle(perm, random);
    return new Value(
        body.add("Transpose", x.name(), body.constant(perm)),
        perm.stream().map(x.dims()::get).toList());
  }

  private Value slice(Value x) {
    int last = x.dims().size() - 1;
    int size = x.dims().get(last);
    int begin = random.nextInt(size);
    if (program.chance(2)) {
      List<Integer> zeros = Collections.nCopies(last + 1, 0);
      String name =
          body.add(
              "Slice",
              x.name(),
              body.constant(with(zeros, last, begin)),
              body.constant(Collections.nCopies(last + 1, -1)));
      return new Value(name, with(x.dims(), last, size - begin));
    }
    int stride = List.of(1, 1, 2, -1).get(random.nextInt(4));
    String name =
        body.add(
            "StridedSlice",
            x.name(),
            body.constant(List.of(0, program.chance(2) ? begin : begin - size)),
            body.constant("[0,0]"),
            body.constant(List.of(1, stride)),
            "ellipsis_mask=1, end_mask=2");
    return new Value(
        name, with(x.dims(), last, stride < 0 ? begin + 1 : (size - begin + stride - 1) / stride));
  }

  private Value join(Value x) {
    int axis = random.nextInt(x.dims().size());
    List<Integer> doubled = with(x.dims(), axis, 2 * x.dims().get(axis));
    if (program.chance(3)) {
      int times = 1 + random.nextInt(2);
      String name =
          body.add(
              "Tile",
              x.name(),
              body.constant(with(Collections.nCopies(doubled.size(), 1), axis, times)));
      return new Value(name, times == 1 ? x.dims() : doubled);
    }
    String both = body.add("ConcatV2", x.name(), unary(x).name(), body.constant(axis));
    return program.chance(2)
        ? new Value(both, doubled)
        : new Value(
            body.add("Split", body.constant(axis), both, "num_split=2") + ":" + random.nextInt(2),
            x.dims());
  }

  private Value reduce(Value x) {
    int axis = random.nextInt(x.dims().size());
    boolean keep = program.chance(2);
    List<Integer> dims = with(x.dims(), axis, 1);
    if (!keep) {
      dims.remove(axis);
    }
    Value reduced =
        new Value(
            body.add(
                program.pick("Mean", "Sum", "Min"),
                x.name(),
                body.constant(axis),
                "keep_dims=" + keep),
            dims);
    return program.chance(2) ? expand(reduced) : reduced;
  }

  private Value multiply(Value x) {
    boolean flipped = program.chance(3);
    String w = weights(flipped ? List.of(3, x.dims().get(1)) : List.of(x.dims().get(1), 3));
    List<Integer> dims = with(x.dims(), 1, 3);
    if (program.chance(3)) {
      body.values.add(
          new Value(body.add("MatMul", unary(x).name(), w, "transpose_b=" + flipped), dims));
    }
    return affine(new Value(body.add("MatMul", scaled(x), w, "transpose_b=" + flipped), dims));
  }

  private String scaled(Value x) {
    List<Integer> channels =
        program.chance(3) ? List.of() : List.of(x.dims().get(x.dims().size() - 1));
    if (program.chance(2)) {
      return x.name();
    }
    String product = body.add("Mul", x.name(), weights(channels));
    return program.chance(2)
        ? product
        : body.add("Relu", body.add("AddV2", product, weights(channels)));
  }

  private Value convolve(Value x) {
    int stride = 1 + random.nextInt(2);
    int before = random.nextInt(3);
    int after = 2 - before + random.nextInt(2);
    boolean depthwise = program.chance(3);
    String padded =
        body.add(
            "Pad",
            scaled(x),
            body.constant(
                "int32[4,2]{0,0,%d,%d,%d,%d,0,0}".formatted(before, after, before, after)));
    int channels = x.dims().get(3);
    String name =
        body.add(
            depthwise ? "DepthwiseConv2dNative" : "Conv2D",
            padded,
            weights(List.of(3, 3, channels, 2)),
            body.someControl(),
            "padding=VALID, strides=" + List.of(1, stride, stride, 1));
    List<Integer> dims = with(x.dims(), 3, depthwise ? 2 * channels : 2);
    for (int axis = 1; axis <= 2; axis++) {
      dims.set(axis, (dims.get(axis) + before + after - 3) / stride + 1);
    }
    Value result = affine(new Value(name, dims));
    if (program.chance(2)) {
      List<Integer> vector = List.of(dims.get(3));
      name =
          body.add(
              "FusedBatchNormV3",
              result.name(),
              weights(vector),
              weights(vector),
              weights(vector),
              body.constant("float" + vector),
              "is_training=false");
      result = new Value(name, dims);
    }
    return new Value(body.add("Tanh", result.name()), dims);
  }

  private Value affine(Value start) {
    Value x = start;
    List<Integer> vector = List.of(x.dims().get(x.dims().size() - 1));
    while (!program.chance(3)) {
      String op = program.pick("Mul", "AddV2", "Sub", "BiasAdd", "RealDiv");
      String constant = op.equals("RealDiv") ? body.constant("float" + vector) : weights(vector);
      boolean swap = op.length() <= 5 && program.chance(3);
      x =
          new Value(
              body.add(
                  op, swap ? constant : x.name(), swap ? x.name() : constant, body.someControl()),
              x.dims());
      if (program.chance(6)) {
        body.values.add(x);
      }
    }
    return x;
  }
}
