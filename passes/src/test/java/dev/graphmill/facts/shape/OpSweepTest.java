package dev.graphmill.facts.shape;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.verify.TensorFlowSession;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.tensorflow.proto.GraphDef;

/**
 * Runs random nodes of every op in TensorFlow, and holds the shape rules and folds against what it
 * returns. {@code -Dsweep.samples=2000} looks harder, and {@code -Dsweep.seed} looks elsewhere.
 */
class OpSweepTest {
  private static final int SAMPLES = Integer.getInteger("sweep.samples", 30);
  private static final long SEED = Long.getLong("sweep.seed", 1);
  private static final int VIEWS = 12;
  private static final int LEAST_RUNS = 3;

  /** A fold has more ways to be wrong than a shape. */
  private static final int FOLD_FACTOR = 3;

  /** These get no spoiled inputs, on some of which their kernels abort or fill memory. */
  private static final Pattern FRAGILE =
      Pattern.compile(".*(Conv[23]|Pool|Transpose|BatchNorm).*|LRN|Dequantize|QuantizeV2|Range");

  private static final Pattern CONVOLUTION = Pattern.compile("Conv[23]D|DepthwiseConv2dNative");

  private final List<String> faults = new ArrayList<>();
  private int runs;
  private int ranked;
  private int folds;

  static Set<String> ops() {
    return Recipes.BY_OP.keySet();
  }

  @Test
  void everyRuleAndFoldHasSamples() {
    Set<String> sampled = new HashSet<>(ops());
    sampled.addAll(StatefulSweepTest.ops());
    assertThat(OpCatalogue.all().stream().filter(op -> Rules.covers(op.id())).map(Op::name))
        .hasSizeGreaterThan(200)
        .isSubsetOf(sampled);
    assertThat(OpCatalogue.all().stream().map(Op::name).filter(OpSweepTest::isFolded))
        .isSubsetOf(ops());
  }

  private static boolean isFolded(String op) {
    return Evaluator.OPS.contains(OpCatalogue.named(op).id());
  }

  @ParameterizedTest
  @MethodSource("ops")
  void agreesWithTensorFlow(String op) {
    Random random = new Random(31 * SEED + op.hashCode());
    int wanted = SAMPLES * (isFolded(op) ? FOLD_FACTOR : 1);
    // TensorFlow has kernels for few of some ops' types, so those need more tries.
    for (int tried = 0; tried < wanted || (runs < LEAST_RUNS && tried < 30 * wanted); tried++) {
      Sample sample = new Sample(op, random, isFolded(op));
      Recipes.BY_OP.get(op).accept(sample);
      if (!FRAGILE.matcher(op).matches() && sample.chance(35)) {
        if (sample.chance(15)) {
          sample.addLeadingAxis();
        } else {
          sample.spoil();
        }
      }
      check(sample);
    }
    assertThat(faults).isEmpty();
    assertThat(runs).as("samples that TensorFlow ran").isGreaterThanOrEqualTo(LEAST_RUNS);
    assertThat(ranked).as("ranks inferred").isPositive();
    assertThat(folds > 0).as("some sample was folded").isEqualTo(isFolded(op));
  }

  private void check(Sample sample) {
    GraphDef fed = sample.graph(false);
    Body body = Graph.of(fed).top();
    int node = body.find(Sample.NODE);
    List<String> fetches =
        IntStream.range(0, body.outputCount(node))
            .mapToObj(port -> Sample.NODE + ":" + port)
            .toList();
    if (isFolded(sample.op())) {
      checkFold(sample, Evaluator.of(body, node, sample.inputs), fetches);
    }
    List<Tensor> actual;
    try {
      actual = run(fed, sample.feeds(), fetches);
    } catch (TensorFlowSession.Refused e) {
      // Nothing is claimed of a node that fails, but its rule must not throw.
      actual = List.of();
    }
    runs += actual.isEmpty() ? 0 : 1;
    for (int view = 0; view < VIEWS; view++) {
      checkFacts(sample, body, node, actual);
    }
  }

  private void checkFacts(Sample sample, Body body, int index, List<Tensor> actual) {
    Claims claims = new Claims();
    // oneDNN gives an empty convolution its input's shape, against TensorFlow's own inference. A
    // rule that allowed for that would know no size after an unknown batch, so it must see them
    // all.
    boolean hidesNothing =
        CONVOLUTION.matcher(sample.op()).matches()
            && !actual.isEmpty()
            && (actual.get(0).size() == 0
                || Arrays.equals(actual.get(0).shape(), sample.inputs.get(0).shape()));
    Fact[] inputs =
        Fact.ofEach(
            sample.inputs,
            input ->
                hidesNothing
                    ? Fact.of(Shape.of(input.shape()))
                    : claims.partOf(input, sample.random));
    Node node = new Node(body, index, inputs);
    if (!actual.isEmpty() && SureRefusals.refuses(node) && imports(sample)) {
      faults.add("false shape error: %s, from %s".formatted(sample, Arrays.toString(inputs)));
    }
    Fact[] outputs = Values.refine(node, Rules.apply(node));
    for (int port = 0; port < Math.min(outputs.length, actual.size()); port++) {
      ranked += outputs[port].shape().hasRank() ? 1 : 0;
      if (!claims.holds(outputs[port], actual.get(port))) {
        faults.add(
            "wrong fact: %s gives %s, not %s, from %s"
                .formatted(sample, actual.get(port), outputs[port], Arrays.toString(inputs)));
      }
    }
  }

  /** Some kernels take inputs that their shape function refuses. */
  private static boolean imports(Sample sample) {
    try {
      new TensorFlowSession(sample.graph(true)).close();
      return true;
    } catch (TensorFlowSession.Refused e) {
      return false;
    }
  }

  private void checkFold(Sample sample, Evaluator evaluator, List<String> fetches) {
    List<Tensor> folded = evaluator.run();
    if (folded == null) {
      return;
    }
    folds++;
    try {
      List<Tensor> actual = run(sample.graph(true), Map.of(), fetches);
      for (int port = 0; port < actual.size(); port++) {
        Tensor ours = folded.get(port);
        Tensor theirs = actual.get(port);
        if (evaluator.isExact()
            ? !Claims.sameBits(ours, theirs)
            : !Claims.sameLayout(ours, theirs)) {
          faults.add("wrong fold: %s gives %s, not %s".formatted(sample, theirs, ours));
        }
      }
    } catch (TensorFlowSession.Refused e) {
      faults.add("folded but refused: %s: %s".formatted(sample, e.getMessage()));
    }
  }

  private static List<Tensor> run(GraphDef graph, Map<String, Tensor> feeds, List<String> fetches) {
    try (TensorFlowSession session = new TensorFlowSession(graph)) {
      return session.run(feeds, fetches);
    }
  }
}
