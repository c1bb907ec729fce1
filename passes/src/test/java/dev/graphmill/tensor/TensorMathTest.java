package dev.graphmill.tensor;

import static dev.graphmill.tensor.Samples.longs;
import static dev.graphmill.tensor.Samples.ordinary;
import static org.assertj.core.api.Assertions.assertThat;
import static org.tensorflow.proto.DataType.DT_BOOL;
import static org.tensorflow.proto.DataType.DT_FLOAT;
import static org.tensorflow.proto.DataType.DT_INT32;
import static org.tensorflow.proto.DataType.DT_INT64;

import dev.graphmill.verify.TensorFlowSession;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/** Whatever a function does not decline, TensorFlow must compute too, with the same result. */
class TensorMathTest {
  private final Random random = new Random(1);
  private final Map<GraphDef, TensorFlowSession> sessions = new HashMap<>();
  private final Map<String, String> mismatches = new HashMap<>();
  private int compared;

  @AfterEach
  void nothingDiffered() {
    sessions.values().forEach(TensorFlowSession::close);
    assertThat(mismatches).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(BinaryOp.class)
  void binary(BinaryOp op) {
    String name = op == BinaryOp.ADD ? "AddV2" : camel(op);
    for (DataType dtype : Samples.REAL_TYPES) {
      Map<String, Object> attrs = name.startsWith("Logical") ? Map.of() : Map.of("T", dtype);
      List<Tensor> corners = elements(Samples.corners(dtype));
      List<Tensor> left = new ArrayList<>();
      List<Tensor> right = new ArrayList<>();
      for (Tensor x : corners) {
        for (Tensor y : corners) {
          if (TensorMath.binary(op, x, y) != null) {
            left.add(x);
            right.add(y);
          }
        }
      }
      List<List<Tensor>> pairs = new ArrayList<>();
      if (!left.isEmpty()) {
        pairs.add(List.of(TensorMath.concat(left, 0), TensorMath.concat(right, 0)));
      }
      pairs.add(List.of(ordinary(random, dtype, 5, 1, 37), ordinary(random, dtype, 4, 1)));
      pairs.add(List.of(ordinary(random, dtype, 301), ordinary(random, dtype)));
      pairs.add(List.of(ordinary(random, dtype), ordinary(random, dtype, 0, 3)));
      for (List<Tensor> pair : pairs) {
        Tensor ours = TensorMath.binary(op, pair.get(0), pair.get(1));
        compare(ours, op.isExact(dtype), name, attrs, pair.get(0), pair.get(1));
      }
    }
    assertThat(compared).isGreaterThanOrEqualTo(4);
  }

  @ParameterizedTest
  @EnumSource(UnaryOp.class)
  void unary(UnaryOp op) {
    for (DataType dtype : Samples.REAL_TYPES) {
      Map<String, Object> attrs = op == UnaryOp.LOGICAL_NOT ? Map.of() : Map.of("T", dtype);
      for (Tensor a : inputs(dtype, x -> TensorMath.unary(op, x))) {
        compare(TensorMath.unary(op, a), op.isExact(dtype), camel(op), attrs, a);
      }
    }
    assertThat(compared).isGreaterThanOrEqualTo(2);
  }

  @Test
  void cast() {
    for (DataType from : Samples.REAL_TYPES) {
      for (DataType to : Samples.REAL_TYPES) {
        for (Tensor a : inputs(from, x -> TensorMath.cast(x, to))) {
          compare(TensorMath.cast(a, to), true, "Cast", Map.of("SrcT", from, "DstT", to), a);
        }
      }
    }
    assertThat(compared).isGreaterThan(400);
  }

  @ParameterizedTest
  @EnumSource(ReduceOp.class)
  void reduce(ReduceOp op) {
    for (DataType dtype : Samples.REAL_TYPES) {
      Tensor whole = TensorMath.cast(ordinary(random, DataType.DT_INT8, 3, 2, 4), dtype);
      for (Tensor a :
          List.of(whole, ordinary(random, dtype, 3, 2, 40), ordinary(random, dtype, 2, 0, 3))) {
        for (int[] axes : new int[][] {{}, {1}, {-1}, {2, 0}, {0, 1, 2}}) {
          boolean keep = axes.length == 1;
          Map<String, Object> attrs = new HashMap<>(Map.of("keep_dims", keep, "Tidx", DT_INT64));
          if (op != ReduceOp.ALL && op != ReduceOp.ANY) {
            attrs.put("T", dtype);
          }
          compare(TensorMath.reduce(op, a, axes, keep), true, camel(op), attrs, a, widen(axes));
        }
      }
    }
    assertThat(compared).isGreaterThan(10);
  }

  @ParameterizedTest
  @EnumSource(names = {"DT_FLOAT", "DT_INT64", "DT_UINT8", "DT_STRING"})
  void movement(DataType t) {
    for (int round = 0; round < 40; round++) {
      int rank = 1 + random.nextInt(4);
      long[] shape = random.longs(rank, 1, 5).toArray();
      Tensor a = ordinary(random, t, shape);
      List<Integer> axes = IntStream.range(0, rank).boxed().collect(Collectors.toList());
      Collections.shuffle(axes, random);
      int[] perm = axes.stream().mapToInt(i -> i).toArray();
      same(TensorMath.transpose(a, perm), "Transpose", t, "Tperm", a, widen(perm));

      long[] multiples = random.longs(rank, 0, 4).toArray();
      same(TensorMath.tile(a, multiples), "Tile", t, "Tmultiples", a, longs(multiples));

      long[] wider = new long[rank + 1];
      Arrays.setAll(wider, i -> i == 0 || shape[i - 1] == 1 ? 3 : shape[i - 1]);
      same(TensorMath.broadcastTo(a, wider), "BroadcastTo", t, "Tidx", a, longs(wider));

      long[] begin = Arrays.stream(shape).map(random::nextLong).toArray();
      long[] stride = random.longs(rank, -2, 2).map(s -> s < 0 ? s : s + 1).toArray();
      long[] end = Arrays.stream(stride).map(s -> s < 0 ? -99 : 99).toArray();
      long[] sizes = new long[rank];
      Arrays.setAll(
          sizes, i -> 1 + (stride[i] < 0 ? -begin[i] : shape[i] - 1 - begin[i]) / stride[i]);
      Tensor slice = TensorMath.stridedSlice(a, begin, stride, sizes);
      same(slice, "StridedSlice", t, "Index", a, longs(begin), longs(end), longs(stride));

      int axis = random.nextInt(rank);
      Tensor axisInput = Tensor.scalar(DT_INT32, axis - rank);
      Tensor picks = longs(random.longs(6, 0, shape[axis]).toArray()).reshape(2, 3);
      Map<String, Object> types = Map.of("Tparams", t, "Tindices", DT_INT64, "Taxis", DT_INT32);
      compare(
          TensorMath.gather(a, picks, axis - rank), true, "GatherV2", types, a, picks, axisInput);

      shape[axis] = random.nextInt(3);
      Tensor b = ordinary(random, t, shape);
      Tensor joined = TensorMath.concat(List.of(a, b), axis - rank);
      compare(joined, true, "ConcatV2", Map.of("T", t, "N", 2), a, b, axisInput);

      Tensor mask = TensorMath.cast(longs(0, 1).reshape(2, 1), DT_BOOL);
      Tensor row = ordinary(random, t, 3);
      Tensor one = ordinary(random, t);
      compare(TensorMath.select(mask, row, one), true, "SelectV2", Map.of("T", t), mask, row, one);
    }
    assertThat(compared).isEqualTo(40 * 7);
  }

  @Test
  void declinesWhatFailsOrIsUncertain() {
    Tensor minusOne = Tensor.scalar(DT_INT32, -1);
    Tensor tiny = Tensor.scalar(DT_FLOAT, 1e-20);
    Tensor floats = Tensor.ofFloats(new long[] {3}, 0.1f, 0.2f, 0.3f);
    assertThat(
            Arrays.asList(
                TensorMath.binary(BinaryOp.FLOOR_DIV, minusOne, Tensor.scalar(DT_INT32, 0)),
                TensorMath.binary(BinaryOp.DIV, Tensor.scalar(DT_INT32, -0x1p31), minusOne),
                TensorMath.binary(BinaryOp.POW, minusOne, minusOne),
                TensorMath.binary(BinaryOp.MUL, tiny, tiny),
                TensorMath.binary(BinaryOp.ADD, tiny, minusOne),
                TensorMath.binary(BinaryOp.ADD, longs(1, 2), longs(1, 2, 3)),
                TensorMath.cast(Tensor.scalar(DT_FLOAT, 0x1p31), DT_INT32),
                TensorMath.reduce(ReduceOp.SUM, floats, new int[] {0}, false),
                TensorMath.reduce(ReduceOp.MAX, floats, new int[] {0, -1}, false),
                TensorMath.gather(floats, longs(3), 0),
                TensorMath.transpose(floats, new int[] {1}),
                TensorMath.stridedSlice(floats, new long[] {1}, new long[] {2}, new long[] {2}),
                TensorMath.tile(floats, new long[] {Long.MAX_VALUE}),
                TensorMath.broadcastTo(tiny, new long[] {1L << 40})))
        .containsOnlyNulls();
  }

  /** Ordinary values, and the corners that are not declined: alone, and filling a register. */
  private List<Tensor> inputs(DataType dtype, Function<Tensor, Tensor> function) {
    List<Tensor> kept =
        elements(Samples.corners(dtype)).stream().filter(x -> function.apply(x) != null).toList();
    List<Tensor> inputs = new ArrayList<>(kept);
    if (!kept.isEmpty()) {
      inputs.add(TensorMath.tile(TensorMath.concat(kept, 0), new long[] {5}));
    }
    inputs.add(ordinary(random, dtype, 203));
    return inputs;
  }

  private static List<Tensor> elements(Tensor vector) {
    return IntStream.range(0, vector.size())
        .mapToObj(index -> TensorMath.gather(vector, longs(index), 0))
        .toList();
  }

  private static Tensor widen(int[] values) {
    return longs(Arrays.stream(values).asLongStream().toArray());
  }

  private static String camel(Enum<?> op) {
    return Arrays.stream(op.name().split("_"))
        .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(Collectors.joining());
  }

  private void same(Tensor ours, String op, DataType dtype, String indexAttr, Tensor... inputs) {
    compare(ours, true, op, Map.of("T", dtype, indexAttr, DT_INT64), inputs);
  }

  private void compare(
      Tensor ours, boolean exact, String op, Map<String, Object> attrs, Tensor... inputs) {
    if (ours == null) {
      return;
    }
    compared++;
    Tensor theirs;
    try {
      theirs = tensorFlow(op, attrs, inputs);
    } catch (TensorFlowSession.Refused e) {
      mismatches.put(op + attrs, e.getMessage().substring(0, 40));
      return;
    }
    assertThat(ours.dtype()).isEqualTo(theirs.dtype());
    assertThat(ours.shape()).isEqualTo(theirs.shape());
    if (!DataTypes.isFloating(ours.dtype())) {
      if (!ours.equals(theirs)) {
        mismatches.put(op + attrs, ours + " but TensorFlow gives " + theirs);
      }
      return;
    }
    double tolerance = exact ? 0 : DataTypes.width(ours.dtype()) == 2 ? 2e-2 : 1e-5;
    for (int index = 0; index < ours.size(); index++) {
      double x = ours.getDouble(index);
      double y = theirs.getDouble(index);
      if (Double.compare(x, y) != 0 && !(Math.abs(x - y) < tolerance * (Math.abs(y) + 0.01))) {
        mismatches.put(op + attrs, x + " but TensorFlow gives " + y + " at " + index);
      }
    }
  }

  private Tensor tensorFlow(String op, Map<String, Object> attrs, Tensor... inputs) {
    GraphDef.Builder graph = GraphDef.newBuilder();
    graph.getVersionsBuilder().setProducer(1900);
    NodeDef.Builder node = NodeDef.newBuilder().setName("y").setOp(op);
    Map<String, Tensor> feeds = new HashMap<>();
    for (Tensor input : inputs) {
      String name = "x" + feeds.size();
      graph
          .addNodeBuilder()
          .setName(name)
          .setOp("Placeholder")
          .putAttr("dtype", attr(input.dtype()));
      node.addInput(name);
      feeds.put(name, input);
    }
    attrs.forEach((key, value) -> node.putAttr(key, attr(value)));
    TensorFlowSession session =
        sessions.computeIfAbsent(graph.addNode(node).build(), TensorFlowSession::new);
    return session.run(feeds, List.of("y")).get(0);
  }

  private static AttrValue attr(Object value) {
    AttrValue.Builder attr = AttrValue.newBuilder();
    if (value instanceof DataType dtype) {
      return attr.setType(dtype).build();
    }
    return (value instanceof Boolean flag ? attr.setB(flag) : attr.setI((Integer) value)).build();
  }
}
