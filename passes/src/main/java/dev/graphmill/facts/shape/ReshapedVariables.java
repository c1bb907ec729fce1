package dev.graphmill.facts.shape;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Adds to the fed nodes, of which inference assumes nothing, the variables that may not have their
 * declared shape. TensorFlow lets a resource variable be assigned a value of any shape, and so does
 * an {@code Assign} without {@code validate_shape}.
 *
 * <p>A resource variable keeps its shape if every value that is assigned to it has that shape, or
 * is restored from a checkpoint.
 */
final class ReshapedVariables implements ShapeInference.Feeds {
  private static final OpSet HANDLE = OpSet.of("VarHandleOp");
  private static final OpSet ASSIGN = OpSet.of("Assign");
  private static final OpSet RESTORE = OpSet.of("RestoreV2", "Restore");

  /** One reshaped variable may reshape those that are assigned its value, and so on. */
  private static final int MAX_ROUNDS = 4;

  /** Nodes that name the same storage are one variable, whatever each of them declares. */
  private record Variable(boolean isResource, String name) {
    static Variable of(Body body, int node) {
      String shared = body.attrs(node).string("shared_name");
      boolean isResource = body.is(node, HANDLE);
      return new Variable(isResource, shared.isEmpty() && !isResource ? body.name(node) : shared);
    }
  }

  private final Graph graph;
  private final ShapeInference.Feeds feeds;
  private final Map<Variable, Shape> declared = new HashMap<>();
  private final Set<Variable> reshaped = new HashSet<>();
  private @Nullable Boolean assignsFreely;

  ReshapedVariables(Graph graph, ShapeInference.Feeds feeds) {
    this.graph = graph;
    this.feeds = feeds;
  }

  /**
   * Drops the doubts, as edits may have removed an assignment or made its shape plain. Rewrites
   * keep values as they are, so a variable that kept its shape still does.
   */
  @Override
  public void afterEdits() {
    declared.keySet().removeAll(reshaped);
    reshaped.clear();
    if (Boolean.TRUE.equals(assignsFreely)) {
      assignsFreely = null;
    }
  }

  @Override
  public boolean isFed(Body body, int node) {
    if (body.is(node, Ops.VARIABLE) && !declared.containsKey(Variable.of(body, node))) {
      judgeAll();
    }
    return isFedOrKnownReshaped(body, node);
  }

  private boolean isFedOrKnownReshaped(Body body, int node) {
    if (feeds.isFed(body, node)) {
      return true;
    }
    if (body.is(node, Ops.VARIABLE)) {
      return reshaped.contains(Variable.of(body, node))
          || (!body.is(node, HANDLE) && assignsFreely());
    }
    // An Assign returns a reference, which a later Assign may reshape before it is read.
    return body.is(node, ASSIGN) && assignsFreely();
  }

  private boolean assignsFreely() {
    if (assignsFreely == null) {
      assignsFreely =
          graph.bodies().stream()
              .anyMatch(
                  body ->
                      Arrays.stream(body.nodesWithOp(ASSIGN))
                          .anyMatch(node -> !body.attrs(node).bool("validate_shape")));
    }
    return assignsFreely;
  }

  private void judgeAll() {
    Map<Variable, List<HandleUses.Value>> assigned = new HashMap<>();
    HandleUses uses = new HandleUses();
    Set<Variable> judged = new HashSet<>(declared.keySet());
    for (Body body : graph.bodies()) {
      for (int node : body.nodesWithOp(Ops.VARIABLE)) {
        Variable variable = Variable.of(body, node);
        Shape shape = new Node(body, node, new Fact[0]).shapeAttr("shape");
        if (judged.contains(variable) && shape.equals(declared.get(variable))) {
          continue;
        }
        List<HandleUses.Value> values =
            variable.isResource ? uses.assignedThrough(body, node) : List.of();
        if (!declared.computeIfAbsent(variable, unused -> shape).equals(shape) || values == null) {
          reshaped.add(variable);
        } else {
          assigned.computeIfAbsent(variable, unused -> new ArrayList<>()).addAll(values);
        }
      }
    }
    for (int round = 0; round < MAX_ROUNDS; round++) {
      if (!reshaped.addAll(misfits(assigned))) {
        return;
      }
    }
    reshaped.addAll(declared.keySet());
  }

  /** The variables that may get another shape, even if those not yet doubted keep theirs. */
  private List<Variable> misfits(Map<Variable, List<HandleUses.Value>> assigned) {
    ShapeInference inference = ShapeInference.trustingVariables(graph, this::isFedOrKnownReshaped);
    Map<Body, Shapes> byBody = new HashMap<>();
    Function<HandleUses.Value, Shape> shapeOf =
        value -> byBody.computeIfAbsent(value.body(), inference::of).shape(value.tensor());
    List<Variable> misfits = new ArrayList<>();
    assigned.forEach(
        (variable, values) -> {
          Shape shape = declared.getOrDefault(variable, Shape.UNRANKED);
          // Joining forgets whatever the value's shape does not confirm.
          if (!values.stream()
              .allMatch(
                  value -> isRestored(value) || shape.join(shapeOf.apply(value)).equals(shape))) {
            misfits.add(variable);
          }
        });
    return misfits;
  }

  private boolean isRestored(HandleUses.Value value) {
    Body body = value.body();
    Output at = value.tensor();
    for (int step = 0; step < body.size() && !feeds.isFed(body, at.node()); step++) {
      if (!body.is(at.node(), Ops.ANY_IDENTITY) || at.port() >= body.dataInputCount(at.node())) {
        return body.is(at.node(), RESTORE);
      }
      at = body.input(at.node(), at.port());
    }
    return false;
  }
}
