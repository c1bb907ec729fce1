package dev.graphmill.verify;

import dev.graphmill.tensor.Tensor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.GraphDef;

/** One graph in real TensorFlow, inside the test's own process, with the optimizers off. */
public final class TensorFlowSession implements AutoCloseable {
  /** TensorFlow refused the graph or failed to run it. */
  public static final class Refused extends RuntimeException {
    Refused(CannotRun cause) {
      super(cause.getMessage(), cause);
    }
  }

  public static final ConfigProto CONFIG =
      NativeSession.unoptimized().toBuilder().setOperationTimeoutInMs(30_000).build();

  private final NativeSession session;

  public TensorFlowSession(GraphDef graph) {
    try {
      session = NativeSession.open(graph, CONFIG);
    } catch (CannotRun e) {
      throw new Refused(e);
    }
  }

  public List<Tensor> run(Map<String, Tensor> feeds, List<String> fetches, String... targets) {
    Map<TensorName, Tensor> named = new LinkedHashMap<>();
    feeds.forEach((name, value) -> named.put(TensorName.parse(name), value));
    try {
      return session.run(named, fetches.stream().map(TensorName::parse).toList(), List.of(targets));
    } catch (CannotRun e) {
      throw new Refused(e);
    }
  }

  public Tensor fetch(String tensor) {
    return run(Map.of(), List.of(tensor)).get(0);
  }

  @Override
  public void close() {
    session.close();
  }
}
