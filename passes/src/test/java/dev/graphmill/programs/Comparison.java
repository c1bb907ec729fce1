package dev.graphmill.programs;

import dev.graphmill.programs.Finding.Verdict;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.testing.TensorFlowOracle;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.RewriterConfig;
import org.tensorflow.proto.TensorProto;

/**
 * Compares rewritten graphs with one original. Each graph runs at most once in each setting, unless
 * there seems to be a fault.
 *
 * <p>What the original gives with the optimizer off is right in every setting. So it only runs with
 * the optimizer on when a rewritten graph does not give that, to tell whose fault this is.
 */
final class Comparison {
  /** For the sums and products that TensorFlow's optimizer and oneDNN regroup. */
  static final double REGROUPING_TOLERANCE = 1e-4;

  /**
   * A race in the original, as for a tensor that is overwritten in place, shows only now and then.
   */
  private static final int REPEATS = 40;

  private record Run(GraphDef graph, Setting setting) {}

  private final Workers workers;
  private final GraphDef original;
  private final Map<String, TensorProto> feeds;
  private final List<String> initializers;
  private final List<String> fetches;
  private final int devices;
  private final Map<Run, Answer> answers = new HashMap<>();
  private boolean originalKills;
  private Answer unfused;
  private double[] sensitivity;

  Comparison(
      Workers workers,
      GraphDef original,
      Map<String, TensorProto> feeds,
      List<String> initializers,
      List<String> fetches) {
    this.workers = workers;
    this.original = original;
    this.feeds = feeds;
    this.initializers = initializers;
    this.fetches = fetches;
    boolean placed =
        Stream.concat(
                original.getNodeList().stream(),
                original.getLibrary().getFunctionList().stream()
                    .flatMap(function -> function.getNodeDefList().stream()))
            .anyMatch(node -> !node.getDevice().isEmpty());
    this.devices = placed ? 2 : 1;
  }

  Answer original(Setting setting) {
    Answer answer = answer(original, setting);
    originalKills |= answer.killed();
    return answer;
  }

  boolean kills(GraphDef graph, Setting setting) {
    return answer(graph, setting).killed();
  }

  Finding judge(GraphDef rewritten, Setting setting, double tolerance) {
    Answer right = rightAnswer(setting);
    // An abort costs a new process, so an original that has aborted once is tried first.
    boolean inVain = originalKills && !original(setting).ran();
    if (right.ran() && !inVain && agree(right, answer(rewritten, setting), setting, tolerance)) {
      return new Finding(Verdict.HELD);
    }
    Answer expected = original(setting);
    if (!expected.ran()) {
      return new Finding(expected.killed() ? Verdict.ORIGINAL_ABORTS : Verdict.ORIGINAL_FAILS);
    }
    Answer actual = answer(rewritten, setting);
    if (actual.killed()) {
      // A busy machine looks like a hang, and an earlier program may have damaged the process.
      actual = run(rewritten, setting);
      answers.put(new Run(rewritten, setting), actual);
    }
    if (right.ran() && agree(right, actual, setting, tolerance)) {
      return new Finding(Verdict.HELD);
    }
    // A wrong original excuses another answer or an error, but not the loss of the process.
    if (right.ran() && !actual.killed() && !agree(right, expected, setting, tolerance)) {
      return new Finding(Verdict.OPTIMIZER_CHANGES_ORIGINAL);
    }
    if (agree(expected, actual, setting, tolerance)) {
      return new Finding(Verdict.HELD);
    }
    if (!right.ran()
        && (isRightWithoutRemapper(actual, setting, tolerance)
            || isRightWithoutChecks(actual, setting, tolerance))) {
      return new Finding(Verdict.HELD);
    }
    if (setting == Setting.ONE_DNN && isRightWithChannelsLast(actual, tolerance)) {
      return new Finding(Verdict.HELD);
    }
    if (setting == Setting.ONE_DNN && isEmptyAsWritten(expected, actual, tolerance)) {
      return new Finding(Verdict.EMPTY_AS_WRITTEN);
    }
    if (!right.ran() && !actual.ran() && !actual.killed() && cause(right).equals(cause(actual))) {
      return new Finding(Verdict.OPTIMIZER_CHANGES_ORIGINAL); // It lost a node that must fail.
    }
    if (IntStream.range(0, REPEATS)
        .anyMatch(repeat -> !agree(expected, run(original, setting), Setting.PLAIN, 0))) {
      return new Finding(Verdict.ORIGINAL_VARIES);
    }
    if (setting != Setting.PLAIN
        && right.ran()
        && actual.ran()
        && racesOnThreads(right, setting, tolerance)) {
      return new Finding(Verdict.OPTIMIZER_CHANGES_ORIGINAL);
    }
    String[] parts = actual.failure().split(": ", 2);
    return actual.ran()
        ? Finding.fault(
            "differs",
            TensorFlowOracle.difference(expected.tensors(), actual.tensors(), tolerance)
                .orElseThrow())
        : Finding.fault(parts[0], parts[parts.length - 1]);
  }

  /** The optimizer may drop an order of the original's, which one thread then keeps by chance. */
  private boolean racesOnThreads(Answer right, Setting setting, double tolerance) {
    ConfigProto threaded =
        setting.config(devices).toBuilder()
            .setInterOpParallelismThreads(2)
            .setUsePerSessionThreads(true)
            .build();
    return IntStream.range(0, REPEATS)
        .mapToObj(repeat -> runOriginal(threaded, setting))
        .anyMatch(answer -> answer.ran() && !agree(right, answer, setting, tolerance));
  }

  private Answer runOriginal(ConfigProto config, Setting process) {
    return workers
        .of(process)
        .run(new WorkerMain.Request(original, config, feeds, initializers, fetches));
  }

  /** The failure without the names of its node and its function, which a rewrite may change. */
  private static String cause(Answer failed) {
    return failed.failure().split("\\[\\[", 2)[0].replaceAll("\\{\\{function_node \\S+}} ", "");
  }

  /** The judge of a program that runs only once the optimizer has pruned a node that fails. */
  private boolean isRightWithoutRemapper(Answer actual, Setting setting, double tolerance) {
    ConfigProto.Builder config = setting.config(devices).toBuilder();
    config
        .getGraphOptionsBuilder()
        .getRewriteOptionsBuilder()
        .setRemapping(RewriterConfig.Toggle.OFF);
    Answer right = runOriginal(config.build(), setting);
    return right.ran() && agree(right, actual, setting, tolerance);
  }

  /**
   * A judge without the optimizer, which may lose a side effect while it prunes a failing check.
   */
  private boolean isRightWithoutChecks(Answer actual, Setting setting, double tolerance) {
    Answer right = answer(WithoutChecks.of(original), Setting.PLAIN);
    return right.ran() && agree(right, actual, setting, tolerance);
  }

  /** A judge without oneDNN, since the second judge shares the faults of oneDNN's kernels. */
  private boolean isRightWithChannelsLast(Answer actual, double tolerance) {
    Answer right = answer(ChannelsLast.of(original), Setting.PLAIN);
    return right.ran() && agree(right, actual, Setting.ONE_DNN, tolerance);
  }

  /**
   * For an empty batch, oneDNN's convolutions return their input's shape, which a faulty fusion may
   * put right by chance. Cutting that fusion is no fault, if only empty results change, and to just
   * what oneDNN gives for the original as it is written.
   */
  private boolean isEmptyAsWritten(Answer expected, Answer actual, double tolerance) {
    if (!actual.ran()) {
      return false;
    }
    List<Tensor> wanted = expected.tensors();
    List<Tensor> found = actual.tensors();
    for (int index = 0; index < wanted.size(); index++) {
      boolean bothEmpty = wanted.get(index).size() == 0 && found.get(index).size() == 0;
      if (!bothEmpty
          && TensorFlowOracle.difference(
                  List.of(wanted.get(index)), List.of(found.get(index)), tolerance)
              .isPresent()) {
        return false;
      }
    }
    Answer asWritten = runUnfused(original, feeds);
    return asWritten.ran() && agree(asWritten, actual, Setting.ONE_DNN, tolerance);
  }

  /** The second judge. Some layouts run on a CPU only with oneDNN, which can do without fusing. */
  private Answer rightAnswer(Setting setting) {
    Answer plain = original(Setting.PLAIN);
    if (plain.ran() || setting != Setting.ONE_DNN) {
      return plain;
    }
    if (unfused == null) {
      unfused = runUnfused(original, feeds);
    }
    return unfused;
  }

  /** Even with the optimizer off, oneDNN merges a Pad into a convolution. It leaves a PadV2. */
  private Answer runUnfused(GraphDef graph, Map<String, TensorProto> values) {
    GraphDef.Builder copy = graph.toBuilder();
    for (NodeDef.Builder node : List.copyOf(copy.getNodeBuilderList())) {
      if (node.getOp().equals("Pad")) {
        AttrValue type = node.getAttrOrThrow("T");
        TensorProto zero = TensorProtos.toProto(Tensor.scalar(type.getType(), 0));
        List<String> inputs = new ArrayList<>(node.getInputList());
        inputs.add(2, node.getName() + "/zero");
        copy.addNodeBuilder()
            .setName(inputs.get(2))
            .setOp("Const")
            .addInput("^" + Statement.nodeOf(inputs.get(1)))
            .putAttr("dtype", type)
            .putAttr("value", AttrValue.newBuilder().setTensor(zero).build());
        node.setOp("PadV2").clearInput().addAllInput(inputs);
      }
    }
    return run(copy.build(), values, Setting.ONE_DNN, Setting.PLAIN);
  }

  /** With the optimizer on, a result may also move as far as its {@link Sensitivity} allows. */
  private boolean agree(Answer expected, Answer actual, Setting setting, double tolerance) {
    if (!actual.ran()) {
      return false;
    }
    List<Tensor> wanted = expected.tensors();
    List<Tensor> found = actual.tensors();
    if (TensorFlowOracle.difference(wanted, found, tolerance).isEmpty()) {
      return true;
    }
    return setting != Setting.PLAIN
        && TensorFlowOracle.difference(
                wanted, found, tolerance, sensitivity(setting, wanted.size()))
            .isEmpty();
  }

  private double[] sensitivity(Setting setting, int results) {
    if (sensitivity == null) {
      // An original that runs only once a failing check is pruned is measured without its checks.
      boolean runs = rightAnswer(setting).ran();
      GraphDef measured = runs ? original : WithoutChecks.of(original);
      Answer right = runs ? rightAnswer(setting) : answer(measured, Setting.PLAIN);
      boolean plainRuns = answer(measured, Setting.PLAIN).ran();
      if (right.ran()) {
        sensitivity =
            Sensitivity.of(
                measured,
                feeds,
                right.tensors(),
                (graph, values) ->
                    plainRuns
                        ? run(graph, values, Setting.PLAIN, Setting.PLAIN)
                        : runUnfused(graph, values));
      }
    }
    return sensitivity == null ? new double[results] : sensitivity;
  }

  private Answer answer(GraphDef graph, Setting setting) {
    return answers.computeIfAbsent(new Run(graph, setting), unused -> run(graph, setting));
  }

  private Answer run(GraphDef graph, Setting setting) {
    return run(graph, feeds, setting, setting);
  }

  private Answer run(
      GraphDef graph, Map<String, TensorProto> values, Setting process, Setting session) {
    return workers
        .of(process)
        .run(new WorkerMain.Request(graph, session.config(devices), values, initializers, fetches));
  }
}
