package dev.graphmill.functions;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Liveness;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Copies a function's body into its caller, where the function then goes or is no larger than the
 * call. The call becomes an IdentityN of the results, so its name and outputs stay. A function that
 * is not inlined takes in its {@link ConstantArguments}.
 */
public final class InlineCalls implements Pass {
  private static final PassInfo INFO =
      new PassInfo(
          "inline-calls",
          "Inlines a call where that leaves fewer nodes, or moves in the constants that every call passes.");

  /** How TensorFlow's quantizer, and ours, name functions that converters look for. */
  private static final String COMPOSITE_PREFIX = "composite_";

  private static final Span FALSE = Span.of(AttrValues.of(false).toByteArray());

  /** A random op keeps its own stream when it moves, as long as it is not copied. */
  private static final OpSet MOVABLE =
      FunctionOps.RELOCATABLE.and(
          OpSet.of("RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal"));

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    if (graph.functions().isEmpty()) {
      return;
    }
    CallGraph calls = rewriter.calls();

    // Callers first, so that each node is copied once however deep the nesting.
    List<GraphFunction> order = new ArrayList<>(calls.calleesFirst());
    Collections.reverse(order);
    Map<Site, Site> moved = new HashMap<>();
    for (GraphFunction function : order) {
      List<Site> sites = calls.sites(function);
      boolean last = sites.size() == 1 && rewriter.isPrivate(function, calls);
      if (!sites.isEmpty()
          && (last || isTiny(function))
          && FunctionOps.holdsOnly(function.body(), MOVABLE)
          && !calls.isMentioned(function)
          && isPlain(function)) {
        for (Site original : sites) {
          Site site = moved.getOrDefault(original, original);
          Rewriter caller = rewriter.of(site.body());
          if (canInline(caller, site.node(), function)) {
            int[] copies = new Inliner(caller, site.node(), function.body()).inline();
            for (int node : function.body().nodes()) {
              moved.put(new Site(function.body(), node), new Site(site.body(), copies[node]));
            }
          }
        }
      }
    }
    bindConstants(rewriter);
  }

  private static void bindConstants(GraphRewriter rewriter) {
    CallGraph calls = rewriter.calls();
    List<GraphFunction> order = new ArrayList<>(calls.calleesFirst());
    Collections.reverse(order);
    for (GraphFunction function : order) {
      if (rewriter.isPrivate(function, calls)
          && passesConstant(calls.sites(function))
          && isPlain(function)) {
        ConstantArguments.bind(rewriter, function, calls.sites(function));
      }
    }
  }

  private static boolean passesConstant(List<Site> sites) {
    Site first = sites.isEmpty() ? null : sites.get(0);
    for (int slot = 0; first != null && slot < first.body().dataInputCount(first.node()); slot++) {
      if (first.body().is(first.body().inputNode(first.node(), slot), Ops.CONST)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isTiny(GraphFunction function) {
    Body body = function.body();
    return body.nodeCount() <= 1
        && Arrays.stream(body.nodes())
            .allMatch(node -> body.is(node, Ops.PURE) && body.storedSize(node) < 512);
  }

  /** No attribute asks for the function to stay whole, and no side effect hangs loose in it. */
  private static boolean isPlain(GraphFunction function) {
    for (Attrs.Entry attr : function.attrs().entries()) {
      if (!FunctionOps.DESCRIPTIVE_ATTRS.contains(attr.key().text())
          && !attr.value().equals(FALSE)) {
        return false;
      }
    }
    if (function.name().startsWith(COMPOSITE_PREFIX)) {
      return false;
    }
    Body body = function.body();
    Liveness needed = new Liveness(body);
    needed.keepAll(body.results());
    needed.keepAll(body.controlResults());
    for (int node : body.nodes()) {
      if (!needed.isKept(node) && !body.is(node, Ops.PURE)) {
        return false;
      }
    }
    return true;
  }

  private static boolean canInline(Rewriter caller, int node, GraphFunction function) {
    Body body = caller.body();
    if (!body.isRewritable() || !function.equals(body.callee(node)) || caller.isFed(node)) {
      return false;
    }
    Body callee = function.body();
    Attrs attrs = body.attrs(node);
    boolean placesFreely =
        body.deviceId(node) == 0
            || Arrays.stream(callee.nodes())
                .allMatch(inner -> callee.is(inner, Ops.PURE) && callee.deviceId(inner) == 0);
    return placesFreely
        && attrs.hasOnlyHints()
        && attrs.string("executor_type").isEmpty()
        && !attrs.instantiatesFunction("f")
        && body.dataInputCount(node) == callee.arguments().length
        && body.outputCount(node) == callee.results().length
        && body.dataInputs(node).stream().allMatch(input -> Types.isKnown(body.outputType(input)));
  }
}
