package dev.graphmill.verify;

import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorShapeProto;

/** One call of the original graph: inputs that it accepted, and its answers. */
record Recording(
    String name, List<TensorName> fetches, List<String> targets, List<Recording.Step> steps) {
  /** A stateful graph answers differently from one step to the next. */
  private static final int STEPS = 2;

  record Step(Map<TensorName, Tensor> feeds, List<Tensor> results) {}

  /** Opens a session and loads the program's state into it. */
  static NativeSession load(Program program, GraphDef graph) throws CannotRun {
    NativeSession session = NativeSession.open(graph, NativeSession.unoptimized());
    try {
      for (Program.Setup step : program.setup()) {
        List<String> targets =
            step.targets().stream().map(target -> TensorName.parse(target).node()).toList();
        session.run(step.paths(), List.of(), targets);
      }
      return session;
    } catch (CannotRun e) {
      session.close();
      throw e;
    }
  }

  /** Tries each guess at the inputs, and fails with the complaint about the first. */
  static Recording of(NativeSession session, Reach reach, Program.Call call) throws CannotRun {
    List<TensorName> fetches = new ArrayList<>();
    List<String> targets = new ArrayList<>();
    for (String fetch : call.fetches()) {
      resolve(session, fetch, fetches, targets);
    }
    if (fetches.isEmpty()) {
      throw new CannotRun("no output has a value to compare");
    }
    Map<TensorName, long @Nullable []> shapes = new LinkedHashMap<>();
    for (Map.Entry<TensorName, TensorShapeProto> feed : call.feeds().entrySet()) {
      shapes.put(feed.getKey(), shape(session, feed.getKey(), feed.getValue()));
    }
    for (NodeDef node : reach.from(call.fetches(), call.feeds().keySet())) {
      TensorName output = new TensorName(node.getName(), 0);
      boolean placeholder = List.of("Placeholder", "PlaceholderV2").contains(node.getOp());
      if (placeholder && !shapes.containsKey(output)) {
        shapes.put(output, session.shape(output));
      }
    }
    List<CannotRun> complaints = new ArrayList<>();
    for (SampleInputs guess : SampleInputs.GUESSES) {
      List<Step> steps = new ArrayList<>();
      try {
        while (steps.size() < STEPS) {
          Map<TensorName, Tensor> feeds = new LinkedHashMap<>();
          for (Map.Entry<TensorName, long @Nullable []> feed : shapes.entrySet()) {
            TensorName name = feed.getKey();
            feeds.put(name, guess.draw(name, session.dtype(name), feed.getValue(), steps.size()));
          }
          steps.add(new Step(feeds, session.run(feeds, fetches, targets)));
        }
      } catch (CannotRun complaint) {
        complaints.add(complaint);
      }
      if (!steps.isEmpty()) {
        return new Recording(call.name(), fetches, targets, steps);
      }
    }
    throw complaints.get(0);
  }

  /** Handles and variants have no value to compare, so their nodes are only run. */
  private static void resolve(
      NativeSession session, String fetch, List<TensorName> fetches, List<String> targets)
      throws CannotRun {
    TensorName named = TensorName.parse(fetch);
    boolean wholeNode = named.node().equals(fetch);
    int end = wholeNode ? session.outputCount(fetch) : named.port() + 1;
    boolean fetched = false;
    for (int port = Math.max(0, named.port()); port < end; port++) {
      TensorName output = new TensorName(named.node(), port);
      DataType dtype = session.dtype(output);
      if (dtype == DataType.DT_STRING || DataTypes.width(dtype) > 0) {
        fetches.add(output);
        fetched = true;
      }
    }
    if (!fetched) {
      targets.add(named.node());
    }
  }

  private static long @Nullable [] shape(
      NativeSession session, TensorName feed, TensorShapeProto declared) throws CannotRun {
    return declared.getUnknownRank()
        ? session.shape(feed)
        : declared.getDimList().stream().mapToLong(TensorShapeProto.Dim::getSize).toArray();
  }

  /** Repeats the call in another session. Returns the first difference, or null. */
  @Nullable String replay(NativeSession session, Reach reach, double tolerance) throws CannotRun {
    for (Step step : steps) {
      // A placeholder that nobody named may rightly be gone.
      Map<TensorName, Tensor> feeds = new LinkedHashMap<>(step.feeds());
      feeds.keySet().removeIf(feed -> !reach.nodesByName().containsKey(feed.node()));
      List<Tensor> results = session.run(feeds, fetches, targets);
      for (int index = 0; index < results.size(); index++) {
        String difference =
            Difference.between(step.results().get(index), results.get(index), tolerance);
        if (difference != null) {
          return fetches.get(index) + " " + difference;
        }
      }
    }
    return null;
  }
}
