package dev.graphmill.facts.shape;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Output;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.tensorflow.proto.AttrValue;

/**
 * Infers shapes as TensorFlow's importer does, to tell whether it might refuse them. The importer
 * knows nothing of feeds or of which branch is taken, and believes every shape that the file
 * states. It looks into calls, but not into conditionals or loops.
 */
public final class ImportCheck {
  private static final OpSet DECLARES_SHAPE =
      OpSet.of("Variable", "VariableV2", "PlaceholderWithDefault");

  /** Callees are inferred anew for each set of arguments. This keeps the total work linear. */
  private static final int VISITS_PER_NODE = 16;

  private record Call(GraphFunction function, List<Fact> arguments, boolean suspect) {}

  private final BiPredicate<Body, Integer> changed;
  private final Map<Call, Visit> visits = new HashMap<>();
  private long budget;
  private int depth;

  /** Only what follows a {@code changed} node is judged. The rest was accepted before. */
  public ImportCheck(Graph graph, BiPredicate<Body, Integer> changed) {
    this.changed = changed;
    this.budget = VISITS_PER_NODE * (graph.nodeCount() + 1000);
  }

  /** Errs towards true for an op whose demands are not known, in a branch that may never run. */
  public boolean mayRefuse(Body body) {
    List<Fact> arguments =
        Arrays.stream(body.arguments())
            .mapToObj(argument -> Fact.of(StatedShapes.stated(body, Output.of(argument))))
            .toList();
    return body.isRewritable() && new Visit(body, arguments, false).refused;
  }

  /** One body, inferred for one set of arguments. */
  private final class Visit {
    private final Body body;
    private final Fact[][] facts;
    private final BitSet inBranch = new BitSet();
    private final BitSet suspects = new BitSet();
    private boolean refused;

    Visit(Body body, List<Fact> arguments, boolean suspectArguments) {
      this.body = body;
      this.facts = new Fact[body.size()][];
      Arrays.fill(facts, new Fact[0]);
      int[] standIns = body.arguments();
      for (int slot = 0; slot < Math.min(standIns.length, arguments.size()); slot++) {
        facts[standIns[slot]] = new Fact[] {arguments.get(slot)};
        suspects.set(standIns[slot], suspectArguments);
      }
      budget -= body.nodeCount();
      for (int node : body.topologicalOrder()) {
        refused |= body.isNode(node) && !refused && !accepts(node) && suspects.get(node);
      }
    }

    private Fact factOf(Output tensor) {
      Fact[] outputs = facts[tensor.node()];
      return tensor.port() < outputs.length ? outputs[tensor.port()] : Fact.UNKNOWN;
    }

    private boolean accepts(int index) {
      Fact[] inputs = new Fact[body.dataInputCount(index)];
      boolean seesShape = false;
      boolean suspect = changed.test(body, index);
      for (int slot = 0; slot < inputs.length; slot++) {
        int producer = body.inputNode(index, slot);
        inputs[slot] = factOf(body.input(index, slot));
        seesShape |= inputs[slot].shape().rank() > 0 && !body.is(producer, Ops.CONST);
        suspect |= suspects.get(producer);
        if (startsBranch(producer) || (inBranch.get(producer) && !body.is(index, Ops.MERGE))) {
          inBranch.set(index);
        }
      }
      suspects.set(index, suspect);
      Node node = new Node(body, index, inputs);
      if (body.is(index, Ops.WHILE) && shapesIn(node.attrs.raw("output_shapes")).isEmpty()) {
        // A loop that states no shapes is taken to return those of its inputs.
        facts[index] =
            Arrays.stream(inputs)
                .map(input -> new Fact(input.shape(), null, null, input.handle()))
                .toArray(Fact[]::new);
      }
      if (Calls.isCall(body, index)) {
        return entersCallee(index, inputs)
            && believe(node, shapesIn(node.attrs.raw("output_shapes")))
            && believe(node, StatedShapes.in(node.attrs));
      }
      facts[index] =
          body.is(index, DECLARES_SHAPE)
              ? new Fact[] {Fact.of(node.shapeAttr("shape"))}
              : Values.refine(node, Rules.apply(node));
      boolean unknownDemands = inBranch.get(index) && seesShape && !ShapeFits.covers(node.op());
      return believe(node, StatedShapes.in(node.attrs)) && !unknownDemands && ShapeFits.fits(node);
    }

    private boolean entersCallee(int index, Fact[] arguments) {
      GraphFunction callee = body.callee(index);
      if (callee == null || !callee.body().isRewritable() || depth > Limits.NESTING || budget < 0) {
        return true;
      }
      Call call = new Call(callee, List.of(arguments), suspects.get(index));
      Visit inside = visits.get(call);
      if (inside == null) {
        depth++;
        inside = new Visit(callee.body(), call.arguments(), call.suspect());
        depth--;
        visits.put(call, inside);
      }
      int[] results = callee.body().results();
      facts[index] = new Fact[results.length];
      for (int port = 0; port < results.length; port++) {
        facts[index][port] = inside.factOf(callee.body().input(results[port], 0));
      }
      suspects.set(index, call.suspect() || !inside.suspects.isEmpty());
      return !inside.refused;
    }

    /**
     * The body of a v1 loop runs, in any graph that is of use, so it is not counted as a branch.
     */
    private boolean startsBranch(int node) {
      return body.is(node, Ops.SWITCH) && !body.is(body.inputNode(node, 1), Ops.LOOP_COND);
    }

    /** Adds the shapes in an attribute to what was inferred; false if they contradict it. */
    private boolean believe(Node node, List<Shape> stated) {
      if (stated.isEmpty()) {
        return true;
      }
      Fact[] outputs =
          Arrays.copyOf(facts[node.index], Math.max(stated.size(), facts[node.index].length));
      for (int port = 0; port < stated.size(); port++) {
        Fact known = outputs[port] == null ? Fact.UNKNOWN : outputs[port];
        if (!ShapeFits.agree(known.shape(), stated.get(port))) {
          return false;
        }
        outputs[port] =
            new Fact(
                known.shape().meet(stated.get(port)),
                known.value(),
                known.partial(),
                known.handle());
      }
      facts[node.index] = outputs;
      return true;
    }
  }

  static List<Shape> shapesIn(Span attr) {
    List<Shape> shapes = new ArrayList<>(1);
    WireReader reader = attr.field(AttrValue.LIST_FIELD_NUMBER).reader();
    while (reader.next()) {
      if (reader.isBytes(AttrValue.ListValue.SHAPE_FIELD_NUMBER)) {
        shapes.add(Shape.decode(reader.span()));
      }
    }
    return shapes;
  }
}
