package dev.graphmill.facts.weights;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.Output;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/** Which checkpoint entry a model's saver assigns to each top-level variable. */
public final class RestoredVariables {
  private static final OpSet ASSIGNMENTS = OpSet.of("Assign", "AssignVariableOp");
  private static final OpSet RESTORE = OpSet.of("RestoreV2");
  private static final int MAX_CALL_DEPTH = 8;

  /** A name in the checkpoint, and which slice of it in RestoreV2's notation: empty for all. */
  public record Source(String key, String slice) {}

  /** For a variable that is restored twice, or from a computed name. No entry has this key. */
  public static final Source NO_SINGLE_KEY = new Source("", "");

  public final Map<Integer, Source> keyOfVariable = new TreeMap<>();

  /** The top-level nodes that the restore op runs. */
  public final Liveness restoring;

  /** Every name that the saver asks the checkpoint for, those of tables and iterators too. */
  public final Set<String> keys = new TreeSet<>();

  private final Set<GraphFunction> visited = new HashSet<>();

  /** Any nodes may take the restore op's place, to learn which variables they assign. */
  public RestoredVariables(Body top, int... restoreOps) {
    restoring = new Liveness(top);
    Arrays.stream(restoreOps).filter(node -> node != Body.NONE).forEach(restoring::keep);
    scan(top, restoring.inOrderFound(), node -> node, 0);
  }

  /** For a meta graph's saver; it restores nothing if there is none. */
  public static RestoredVariables bySaver(Body top, @Nullable MetaGraph meta) {
    return new RestoredVariables(
        top,
        meta == null
            ? Body.NONE
            : Protection.nodeOf(top, meta.withoutGraph().getSaverDef().getRestoreOpName()));
  }

  /** {@code origin} gives the top-level node behind a node of this body, or NONE. */
  private void scan(Body body, int[] nodes, IntUnaryOperator origin, int depth) {
    for (int node : nodes) {
      GraphFunction callee = body.callee(node);
      if (body.is(node, RESTORE)) {
        Tensor names = textsAt(body, node, 1);
        for (int index = 0; names != null && index < names.size(); index++) {
          keys.add(new String(names.getString(index), UTF_8));
        }
      } else if (body.is(node, ASSIGNMENTS) && body.dataInputCount(node) == 2) {
        int variable = origin.applyAsInt(behindIdentities(body, body.input(node, 0)).node());
        keyOfVariable.merge(
            variable,
            keyOf(body, behindIdentities(body, body.input(node, 1))),
            (a, b) -> NO_SINGLE_KEY);
      } else if (callee != null
          && callee.body().isRewritable()
          && depth < MAX_CALL_DEPTH
          && visited.add(callee)) {
        Map<Integer, Integer> origins = new HashMap<>();
        int[] arguments = callee.body().arguments();
        for (int slot = 0; slot < Math.min(arguments.length, body.dataInputCount(node)); slot++) {
          origins.put(
              arguments[slot],
              origin.applyAsInt(behindIdentities(body, body.input(node, slot)).node()));
        }
        scan(
            callee.body(),
            callee.body().nodes(),
            inner -> origins.getOrDefault(inner, Body.NONE),
            depth + 1);
      }
    }
  }

  private static Source keyOf(Body body, Output restored) {
    String key = body.is(restored.node(), RESTORE) ? textAt(body, restored, 1) : null;
    String slice = key == null ? null : textAt(body, restored, 2);
    return key == null || slice == null ? NO_SINGLE_KEY : new Source(key, slice);
  }

  /** RestoreV2 takes one name, and one slice, for each of its outputs. */
  private static @Nullable String textAt(Body body, Output restored, int slot) {
    Tensor texts = textsAt(body, restored.node(), slot);
    return texts != null && restored.port() >= 0 && restored.port() < texts.size()
        ? new String(texts.getString(restored.port()), UTF_8)
        : null;
  }

  private static @Nullable Tensor textsAt(Body body, int node, int slot) {
    if (slot >= body.dataInputCount(node)) {
      return null;
    }
    int constant = behindIdentities(body, body.input(node, slot)).node();
    Tensor texts =
        body.is(constant, Ops.CONST) ? body.attrs(constant).tensor("value", 64 << 20) : null;
    return texts != null && texts.dtype() == DataType.DT_STRING ? texts : null;
  }

  private static Output behindIdentities(Body body, Output tensor) {
    Output at = tensor;
    // An audit also brings broken graphs here, which may have cycles.
    for (int step = 0;
        step < body.size()
            && body.is(at.node(), Ops.IDENTITY)
            && body.dataInputCount(at.node()) > 0;
        step++) {
      at = body.input(at.node(), 0);
    }
    return at;
  }
}
