package dev.graphmill.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.shape.Shape;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.tensorflow.RawTensor;
import org.tensorflow.Result;
import org.tensorflow.Session;
import org.tensorflow.internal.types.registry.TensorTypeRegistry;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OptimizerOptions;
import org.tensorflow.types.TString;

/** Runs graphs in real TensorFlow, with its own optimizer off. */
public final class TensorFlowOracle {
  private static final int STEPS = 2;
  private static final long UNKNOWN_SIZE = 2;

  private TensorFlowOracle() {}

  /** Seeded values for every Placeholder. An unknown size is 2, and an unknown rank is [2,2]. */
  public static Map<String, Tensor> feedsFor(GraphDef graph, long seed) {
    Random random = new Random(seed);
    Map<String, Tensor> feeds = new LinkedHashMap<>();
    for (NodeDef node : graph.getNodeList()) {
      if (node.getOp().equals("Placeholder")) {
        DataType type = node.getAttrOrThrow("dtype").getType();
        Shape declared =
            node.containsAttr("shape")
                ? Shape.of(node.getAttrOrThrow("shape").getShape())
                : Shape.UNRANKED;
        long[] shape =
            Arrays.stream((declared.hasRank() ? declared : Shape.ofRank(2)).dims())
                .map(size -> size < 0 ? UNKNOWN_SIZE : size)
                .toArray();
        long size = Tensor.elementCount(shape);
        feeds.put(
            node.getName(),
            DataTypes.isFloating(type)
                ? Tensor.ofDoubles(type, shape, random.doubles(size, -1, 1).toArray())
                : Tensor.ofLongs(
                    type,
                    shape,
                    random.longs(size, 0, type == DataType.DT_BOOL ? 2 : 4).toArray()));
      }
    }
    return feeds;
  }

  /** Runs each init target, then the fetches twice, since stateful graphs differ step by step. */
  public static List<Tensor> run(
      GraphDef def, Map<String, Tensor> feeds, List<String> init, List<String> fetches) {
    ConfigProto.Builder config = ConfigProto.newBuilder().setAllowSoftPlacement(true);
    config.setOperationTimeoutInMs(30_000);
    config.getGraphOptionsBuilder().getRewriteOptionsBuilder().setDisableMetaOptimizer(true);
    config
        .getGraphOptionsBuilder()
        .getOptimizerOptionsBuilder()
        .setOptLevel(OptimizerOptions.Level.L0);
    List<org.tensorflow.Tensor> values =
        feeds.values().stream().map(TensorFlowOracle::toNative).toList();
    List<Tensor> results = new ArrayList<>();
    try (org.tensorflow.Graph graph = new org.tensorflow.Graph()) {
      graph.importGraphDef(withConfigInCalls(def, config.build()));
      try (Session session = new Session(graph, config.build())) {
        for (int step = -init.size(); step < STEPS; step++) {
          Session.Runner runner = session.runner();
          Iterator<org.tensorflow.Tensor> value = values.iterator();
          for (String name : feeds.keySet()) {
            org.tensorflow.Tensor next = value.next();
            if (graph.operation(name.split(":", 2)[0]) != null) {
              runner.feed(name, next);
            }
          }
          if (step < 0) {
            runner.addTarget(init.get(step + init.size()));
          } else {
            fetches.forEach(runner::fetch);
          }
          try (Result result = runner.run()) {
            IntStream.range(0, result.size())
                .forEach(index -> results.add(fromNative(result.get(index))));
          }
        }
      }
    } finally {
      values.forEach(org.tensorflow.Tensor::close);
    }
    return results;
  }

  /** A partitioned call ignores the session's settings, and optimizes its function by its own. */
  private static GraphDef withConfigInCalls(GraphDef def, ConfigProto config) {
    GraphDef.Builder graph = def.toBuilder();
    List<NodeDef.Builder> nodes = new ArrayList<>(graph.getNodeBuilderList());
    graph
        .getLibraryBuilder()
        .getFunctionBuilderList()
        .forEach(function -> nodes.addAll(function.getNodeDefBuilderList()));
    nodes.stream()
        .filter(node -> node.getOp().endsWith("PartitionedCall"))
        .forEach(
            node ->
                node.putAttr(
                    "config_proto", AttrValue.newBuilder().setS(config.toByteString()).build()));
    return graph.build();
  }

  /** With no tolerance the bits must agree, NaN payloads aside. */
  public static void assertSame(List<Tensor> expected, List<Tensor> actual, double tolerance) {
    assertThat(actual).hasSameSizeAs(expected);
    for (int index = 0; index < expected.size(); index++) {
      Tensor a = expected.get(index);
      Tensor b = actual.get(index);
      assertThat(b.dtype()).isEqualTo(a.dtype());
      assertThat(b.shape()).isEqualTo(a.shape());
      if (!DataTypes.isFloating(a.dtype())) {
        assertThat(b).isEqualTo(a);
        continue;
      }
      double scale =
          Arrays.stream(a.toDoubles()).filter(Double::isFinite).map(Math::abs).reduce(1, Math::max);
      for (int at = 0; at < a.size(); at++) {
        double x = a.getDouble(at);
        double y = b.getDouble(at);
        assertThat(
                Double.compare(x, y) == 0
                    || (tolerance > 0 && Math.abs(x - y) <= tolerance * scale))
            .as("result %d, element %d: %s became %s", index, at, x, y)
            .isTrue();
      }
    }
  }

  private static org.tensorflow.Tensor toNative(Tensor value) {
    byte[] bytes = new byte[(int) value.byteSize()];
    value.bytes().get(bytes);
    return org.tensorflow.Tensor.of(
        TensorTypeRegistry.find(value.dtype()).type(),
        org.tensorflow.ndarray.Shape.of(value.shape()),
        DataBuffers.of(bytes));
  }

  private static Tensor fromNative(org.tensorflow.Tensor value) {
    long[] shape = value.shape().asArray();
    if (value instanceof TString strings) {
      List<byte[]> texts = new ArrayList<>();
      strings.asBytes().scalars().forEach(scalar -> texts.add(scalar.getObject()));
      return Tensor.ofStrings(shape, texts.toArray(new byte[0][]));
    }
    RawTensor raw = value.asRawTensor();
    byte[] bytes = new byte[(int) raw.numBytes()];
    if (bytes.length > 0) {
      raw.data().read(bytes);
    }
    return Tensor.wrap(value.dataType(), shape, bytes, 0);
  }
}
