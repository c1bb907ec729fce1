package dev.graphmill.passes.resources;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * {@code ReadVariableOp(argument)} becomes {@code ReadVariableOp(VarHandleOp())} in its own body.
 */
public final class LocalizeVarHandles implements Pass {
  private static final PassInfo INFO =
      new PassInfo(
          "localize-var-handles", "Lets a function name the variables and iterators it uses.");
  private static final OpSet USERS =
      OpSet.of("ReadVariableOp", "AssignVariableOp", "IteratorGetNext");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    ResourceAliases aliases = new ResourceAliases(rewriter);
    for (Body body : graph.bodies()) {
      for (int user : body.isRewritable() ? body.nodesWithOp(USERS) : new int[0]) {
        if (body.dataInputCount(user) == 0
            || body.is(body.inputNode(user, 0), ResourceAliases.ORIGINS)) {
          continue;
        }
        Set<Site> origins = aliases.origins(body, body.input(user, 0));
        String obstacle = obstacle(origins);
        if (obstacle == null) {
          localize(rewriter.of(body), user, requireNonNull(origins).iterator().next());
        } else {
          rewriter.of(body).decline(user, obstacle);
        }
      }
    }
  }

  private static @Nullable String obstacle(@Nullable Set<Site> origins) {
    if (origins == null || origins.size() != 1) {
      return origins == null ? "unknown-origin" : "several-origins";
    }
    Site origin = origins.iterator().next();
    Attrs attrs = origin.body().attrs(origin.node());
    String name = attrs.string("shared_name");
    if (!origin.body().is(origin.node(), ResourceAliases.NAMED)
        || name.isEmpty()
        || name.equals(ResourceAliases.ANONYMOUS_NAME)) {
      return "unnamed-resource";
    }
    // The copy cannot follow it to another node's device, where the name means another resource.
    boolean colocated =
        !attrs.colocatedWith().stream().allMatch(origin.body().name(origin.node())::equals);
    return colocated ? "colocated" : null;
  }

  private static void localize(Rewriter rewriter, int user, Site origin) {
    Body body = rewriter.body();
    NodeSpec copy = NodeSpec.copyOf(origin.body(), origin.node());
    origin.body().attrs(origin.node()).names().stream()
        .filter(name -> name.startsWith("_"))
        .forEach(copy::without);
    Output old = body.input(user, 0);
    rewriter.unreviewed().setInput(user, 0, rewriter.unreviewed().add(user, "handle", copy));
    if (!Lowering.runsWhole(body, old.node())) {
      // A control edge from an If, a While or a call would make more of it run than reading it did.
      NodeSpec read = NodeSpec.identity(old, DataType.DT_RESOURCE).device(body.device(old.node()));
      rewriter
          .unreviewed()
          .addControl(user, rewriter.unreviewed().add(user, "old_handle", read).node());
    } else if (body.isNode(old.node())) {
      rewriter.unreviewed().addControl(user, old.node());
    }
    rewriter.markStateful();
  }
}
