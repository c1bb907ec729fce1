package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Output;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * Numbers the tensors of functions so that those which are computed alike get one number, whatever
 * their names, and however their work is spread over calls.
 */
final class ValueNumbers {
  /** They use a resource without changing it. */
  private static final OpSet READS =
      ReadOnlyUses.RESOURCE_READS.union(
          OpSet.of(
              "LookupTableFindV2", "LookupTableSizeV2", "LookupTableExportV2", "DisableCopyOnRead"),
          Functions.RUNS_FUNCTIONS);

  /** A function is gone through once for each set of arguments, so the work needs a bound. */
  private static final int VISITS_PER_NODE = 16;

  /** They fail, print or write a file, whether or not a result depends on them. */
  private static final OpSet CHECKS =
      OpSet.of("Assert", "CheckNumerics", "CheckNumericsV2", "Print", "PrintV2", "WriteFile");

  /**
   * What one call gives and does.
   *
   * @param writes the numbers of its nodes that may change a resource
   * @param checks one number for each of its {@link #CHECKS}. An assertion's message is left out,
   *     since that names nodes
   */
  record Run(List<Integer> results, List<Integer> writes, Set<Integer> checks) {}

  private final Graph graph;
  private final Map<List<Object>, Integer> numbers = new HashMap<>();
  private final Map<List<Object>, Run> runs = new HashMap<>();
  private long visitsLeft;
  private int depth;

  ValueNumbers(Graph graph) {
    this.graph = graph;
    this.visitsLeft = VISITS_PER_NODE * graph.nodeCount();
  }

  /** The number of whatever these parts describe. */
  int of(Object... parts) {
    return numbers.computeIfAbsent(List.of(parts), unused -> numbers.size());
  }

  /** Null if the function cannot be followed. */
  @Nullable Run run(GraphFunction function, List<Integer> arguments) {
    Body body = function.body();
    List<Object> key = List.of(function, arguments);
    Run known = runs.get(key);
    if (known != null) {
      return known;
    }
    visitsLeft -= body.nodeCount();
    if (visitsLeft < 0
        || depth >= Limits.NESTING
        || !body.isRewritable()
        || body.arguments().length != arguments.size()) {
      return null;
    }
    depth++;
    Run run = follow(body, arguments);
    depth--;
    if (run != null) {
      runs.put(key, run);
    }
    return run;
  }

  private @Nullable Run follow(Body body, List<Integer> arguments) {
    if (body.hasOp(Ops.NEXT_ITERATION)) {
      return null;
    }
    Map<Integer, IntUnaryOperator> outputs = new HashMap<>();
    List<Integer> writes = new ArrayList<>();
    Set<Integer> checks = new HashSet<>();
    Function<Output, Integer> numberOf =
        tensor -> requireNonNull(outputs.get(tensor.node())).applyAsInt(tensor.port());
    for (int node : body.topologicalOrder()) {
      List<Integer> inputs = body.dataInputs(node).stream().map(numberOf).toList();
      GraphFunction callee = body.callee(node);
      if (body.is(node, Ops.ARGUMENT)) {
        outputs.put(node, port -> arguments.get(body.position(node)));
      } else if (body.is(node, Ops.ANY_IDENTITY)) {
        outputs.put(node, inputs::get);
      } else if (callee != null) {
        Run inner = run(callee, inputs);
        if (inner == null) {
          return null;
        }
        writes.addAll(inner.writes());
        checks.addAll(inner.checks());
        outputs.put(node, inner.results()::get);
      } else if (body.isNode(node)) {
        Set<Integer> innerChecks = new HashSet<>();
        List<Object> attrs = meaningOfAttrs(body, node, writes, innerChecks);
        if (attrs == null) {
          return null;
        }
        int number = of(body.opName(node), attrs, inputs);
        if (!body.is(node, READS)
            && body.dataInputs(node).stream()
                .anyMatch(input -> body.outputType(input) == DataType.DT_RESOURCE)) {
          writes.add(number);
        }
        if (body.is(node, CHECKS) || !innerChecks.isEmpty()) {
          checks.add(of(body.opName(node), inputs.stream().limit(1).toList(), innerChecks));
        }
        outputs.put(node, port -> of(number, port));
      }
    }
    Collections.sort(writes);
    return new Run(
        Arrays.stream(body.results())
            .mapToObj(result -> numberOf.apply(body.input(result, 0)))
            .toList(),
        writes,
        checks);
  }

  /** The attributes that decide what a node gives, with each function as what it computes. */
  private @Nullable List<Object> meaningOfAttrs(
      Body body, int node, List<Integer> writes, Set<Integer> checks) {
    Attrs attrs = body.attrs(node);
    List<Object> meaning = new ArrayList<>();
    for (String name : attrs.names()) {
      Span value = attrs.raw(name);
      boolean namesFunctions =
          attrs.namesFunctions()
              && (attrs.value(name).hasFunc() || attrs.value(name).getList().getFuncCount() > 0);
      if (name.startsWith("_") || namesFunctions) {
        continue;
      }
      meaning.addAll(List.of(name, value));
    }
    List<String> functions =
        body.is(node, Functions.RUNS_FUNCTIONS)
            ? Functions.runBy(body, node)
            : attrs.functionNames();
    for (String name : functions) {
      GraphFunction function = graph.function(name);
      Run run =
          function == null
              ? null
              : run(
                  function,
                  IntStream.range(0, function.body().arguments().length)
                      .mapToObj(slot -> of("argument", slot))
                      .toList());
      if (run == null) {
        return null;
      }
      writes.addAll(run.writes());
      checks.addAll(run.checks());
      meaning.add(run);
    }
    return meaning;
  }
}
