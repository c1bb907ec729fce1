package dev.graphmill.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.tensor.Tensor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.tensorflow.proto.GraphDef;

/** Real TensorFlow inside the test's own process. */
public final class Oracle implements AutoCloseable {
  /** TensorFlow refused the graph or failed to run it. */
  public static final class Refused extends RuntimeException {
    Refused(CannotRun cause) {
      super(cause.getMessage(), cause);
    }
  }

  private final NativeSession session;

  public Oracle(GraphDef graph) {
    try {
      session = NativeSession.open(graph);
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

  /** Both graphs run on seeded values for their placeholders, and agree. */
  public static void assertSameAnswers(
      GraphDef before, GraphDef after, List<String> init, List<String> fetches, double tolerance) {
    VerifyRequest request =
        new VerifyRequest(
            false,
            before.toByteArray(),
            after.toByteArray(),
            List.of(),
            fetches,
            init,
            tolerance,
            null);
    assertThat(Trial.judge(request, () -> {})).isEqualTo(new Verdict(Verdict.Outcome.EQUAL, null));
  }

  @Override
  public void close() {
    session.close();
  }
}
