package dev.graphmill.facts.fusion;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.shape.Evaluator;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.shape.StatedShapes;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A tensor as TensorFlow's optimizer may see it when it looks for a pattern: with calls inlined,
 * constants folded and idle nodes gone. It remembers the edge by which it was reached.
 */
final class Operand {
  static final OpSet ADD = OpSet.of("Add", "AddV2");
  static final OpSet SCALE = OpSet.of("Mul", "RealDiv", "Div");
  static final OpSet CONVOLUTION = OpSet.of("Conv2D", "Conv3D");
  static final OpSet BIAS_ADD = OpSet.of("BiasAdd");

  private static final OpSet TRANSPARENT =
      Ops.ANY_IDENTITY.union(OpSet.of("StopGradient", "PreventGradient", "Snapshot"));
  private static final OpSet SHIFT = ADD.union(BIAS_ADD, OpSet.of("Sub"));
  private static final OpSet RESHAPES = OpSet.of("Reshape", "BroadcastTo");
  private static final OpSet SELECT = OpSet.of("Select", "SelectV2");
  private static final OpSet FOLDABLE = Ops.PURE.union(Ops.ENTER);

  /** These bound the work for one operand, so that the whole search is linear. */
  private static final int MOST_STEPS = 48;

  private static final int MOST_CALLERS = 8;
  private static final int DEEPEST_CONSTANT = 4;
  private static final int LARGEST_VALUE_BYTES = 256;

  /** The calls that lead into the body, the innermost first, as far as the walk came by them. */
  private record Calls(Site site, @Nullable Calls outer) {}

  private record Place(Body body, Output tensor, @Nullable Calls calls) {}

  final Body body;
  final int node;
  private final OptimizerTraps search;
  private final Place place;
  private final @Nullable Operand reader;

  /** Which input of its reader this is. */
  final int slot;

  /**
   * By input, as {@link #candidates} gives them. Many traps start at one node, and ask the same.
   */
  private final List<@Nullable List<Operand>> candidates = new ArrayList<>(0);

  private Operand(OptimizerTraps search, Place place, @Nullable Operand reader, int slot) {
    this.search = search;
    this.place = place;
    this.body = place.body();
    this.node = place.tensor().node();
    this.reader = reader;
    this.slot = slot;
  }

  static Operand start(OptimizerTraps search, Body body, int node) {
    return new Operand(search, new Place(body, Output.of(node), null), null, 0);
  }

  boolean is(OpSet ops) {
    return body.is(node, ops);
  }

  Attrs attrs() {
    return body.attrs(node);
  }

  boolean hasChannelsFirst() {
    return attrs().string("data_format").startsWith("NC");
  }

  Operand reader() {
    return requireNonNull(reader);
  }

  /** Whether its reader names this very node, with nothing between them. */
  boolean isReadDirectly() {
    return reader().body == body && body.inputNode(reader().node, slot) == node;
  }

  /** Whether a control edge or a second reader near this edge keeps the optimizer from fusing. */
  boolean isHeldBack() {
    Body around = reader().body;
    int last = reader().node;
    return around.hasControlInputs(last)
        || around.isUsed(last, Body.CONTROL)
        || around.hasControlInputs(around.inputNode(last, slot))
        || around.useCount(around.inputNode(last, slot)) > 1
        || isTied()
        || operands(SCALE.union(LinearTraps.BATCH_MAT_MUL))
            .anyMatch(inner -> !is(LinearTraps.PAD) && inner.isTied());
  }

  private boolean isTied() {
    return body.hasControlInputs(node) || body.useCount(node) > 1 || isFetched();
  }

  /** The other of its reader's first two inputs. */
  Operand other() {
    return reader().input(1 - slot);
  }

  /** One input, behind the nodes that are sure to go. */
  Operand input(int index) {
    return sources(index).get(0);
  }

  /** All that one input may turn out to be, of these ops. */
  Stream<Operand> input(int index, OpSet ops) {
    return addCandidates(index, ops, new ArrayList<>(0)).stream();
  }

  private List<Operand> addCandidates(int index, OpSet ops, List<Operand> into) {
    while (candidates.size() <= index) {
      candidates.add(null);
    }
    List<Operand> all = candidates.get(index);
    if (all == null) {
      all = candidates(index);
      candidates.set(index, all);
    }
    for (int next = 0; next < all.size(); next++) {
      if (all.get(next).is(ops)) {
        into.add(all.get(next));
      }
    }
    return into;
  }

  private List<Operand> candidates(int index) {
    List<Operand> found = index < body.dataInputCount(node) ? sources(index) : new ArrayList<>();
    for (int next = 0; next < found.size() && next < MOST_CALLERS; next++) {
      Operand source = found.get(next);
      for (int kept : source.inputsThatMayReplaceIt()) {
        source.sources(kept).forEach(one -> found.add(new Operand(search, one.place, this, index)));
      }
    }
    return found;
  }

  /** The same for either of two inputs. */
  Stream<Operand> operands(OpSet ops) {
    return addCandidates(1, ops, addCandidates(0, ops, new ArrayList<>(0))).stream();
  }

  boolean isSameNode(Operand other) {
    return body == other.body && node == other.node;
  }

  boolean isSameTensor(Operand other) {
    return body == other.body && place.tensor().equals(other.place.tensor());
  }

  /** Several fusions delete a node without asking whether the caller fetches it. */
  boolean isFetched() {
    return body.function() == null && search.protection.isProtected(body, node);
  }

  boolean isCut() {
    return attrs().has(Barrier.KEEP);
  }

  boolean isFed() {
    return search.protection.isFed(body, node);
  }

  /** Several fusions refer to an input by the name of its node, and so read the first output. */
  boolean mayBeLaterOutput() {
    return place.tensor().port() > 0 || isSwitched();
  }

  /** Lowering puts a Switch before each argument of a branch or a loop. */
  boolean isSwitched() {
    return is(Ops.ARGUMENT)
        && callers(body).stream()
            .limit(MOST_CALLERS)
            .anyMatch(site -> site.body().is(site.node(), Functions.RUNS_FUNCTIONS));
  }

  boolean isFusable() {
    return search.isFusable.test(new Site(body, node));
  }

  Shape shape() {
    return is(Ops.CONST)
        ? Shape.ofConstant(attrs())
        : StatedShapes.of(search.shapes.apply(body), body, place.tensor());
  }

  /** This holds for every caller, whereas {@link #input(int)} may follow just one of them. */
  Shape shapeOfInput(int index) {
    return StatedShapes.of(search.shapes.apply(body), body, body.input(node, index));
  }

  /** The value, if it is small and the optimizer can fold it. */
  @Nullable Tensor value() {
    return value(DEEPEST_CONSTANT);
  }

  /** The value of a constant of one element; else NaN. */
  double number() {
    Tensor value = value();
    return value != null && value.size() == 1 && DataTypes.isFloating(value.dtype())
        ? value.getDouble(0)
        : Double.NaN;
  }

  /** False if the tensor is sure to depend on an input or a variable. */
  boolean mayBeConstant() {
    return mayBeConstant(DEEPEST_CONSTANT);
  }

  private boolean mayBeConstant(int depth) {
    if (is(Ops.CONST) || isSwitched()) {
      return true;
    }
    int inputs = body.dataInputCount(node);
    boolean may = depth > 0 && is(FOLDABLE) && inputs > 0 && inputs <= MOST_CALLERS;
    for (int index = 0; may && index < inputs; index++) {
      may = input(index).mayBeConstant(depth - 1);
    }
    return may;
  }

  private @Nullable Tensor value(int depth) {
    if (is(Ops.CONST)) {
      return attrs().tensor("value", LARGEST_VALUE_BYTES);
    }
    if (is(Ops.ENTER) && depth > 0) {
      return input(0).value(depth - 1);
    }
    int count = body.dataInputCount(node);
    if (depth == 0 || !is(Evaluator.OPS) || count == 0 || count > MOST_CALLERS) {
      return null;
    }
    List<Tensor> inputs = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      Tensor value = input(index).value(depth - 1);
      if (value == null) {
        return null;
      }
      inputs.add(value);
    }
    Evaluator evaluator = Evaluator.of(body, node, inputs);
    List<Tensor> outputs =
        evaluator.outputElements() <= LARGEST_VALUE_BYTES ? evaluator.run() : null;
    int port = place.tensor().port();
    return outputs == null || port >= outputs.size() ? null : outputs.get(port);
  }

  /**
   * The optimizer drops idle arithmetic, reshapes and choices, and moves a scale into a constant
   * filter.
   */
  private List<Integer> inputsThatMayReplaceIt() {
    if (is(RESHAPES)) {
      return reader().is(RESHAPES) || !mayKeepShape() ? List.of() : List.of(0);
    }
    if (is(SELECT)) {
      return choicesThatMayBeFixed();
    }
    for (int kept = 0; kept < 2 && (is(SCALE) || is(SHIFT)); kept++) {
      Operand factor = input(1 - kept);
      Tensor fill = factor.is(Ops.CONST) ? factor.attrs().fillValue() : null;
      if (fill != null
          && DataTypes.isFloating(fill.dtype())
          && fill.getDouble(0) == (is(SCALE) ? 1 : 0)) {
        return List.of(kept);
      }
      if (is(SCALE) && factor.mayBeConstant()) {
        Operand scaled = input(kept);
        Operand convolution = scaled.is(CONVOLUTION) ? scaled : reader();
        if (convolution.is(CONVOLUTION) && convolution.input(1).mayBeConstant()) {
          return List.of(kept);
        }
      }
    }
    return List.of();
  }

  /** A branch that is passed its own predicate has it as a constant. */
  private List<Integer> choicesThatMayBeFixed() {
    Tensor condition = input(0).value();
    if (condition != null && condition.size() > 0 && condition.isUniform()) {
      return List.of(condition.getLong(0) != 0 ? 1 : 2);
    }
    return input(0).isSwitched() ? List.of(1, 2) : List.of();
  }

  private boolean mayKeepShape() {
    Shape before = input(0).shape();
    return before.hasRank() && before.isSameAs(shape());
  }

  /** Never empty. There are several if the input is an argument of a function with many callers. */
  private List<Operand> sources(int index) {
    List<Operand> found = new ArrayList<>(1);
    List<Place> pending = new ArrayList<>(1);
    pending.add(new Place(body, body.input(node, index), place.calls()));
    for (int next = 0; next < pending.size(); next++) {
      int before = pending.size();
      if (next < MOST_STEPS) {
        stepBack(pending.get(next), pending);
      }
      if (pending.size() == before) {
        found.add(new Operand(search, pending.get(next), this, index));
      }
    }
    return found;
  }

  private static void stepBack(Place at, List<Place> into) {
    Body body = at.body();
    int node = at.tensor().node();
    int port = at.tensor().port();
    GraphFunction callee = body.callee(node);
    if (body.is(node, TRANSPARENT)) {
      if (port < body.dataInputCount(node) && !body.attrs(node).has(Barrier.KEEP)) {
        into.add(new Place(body, body.input(node, port), at.calls()));
      }
    } else if (callee != null) {
      Body inside = callee.body();
      if (inside.isRewritable() && port < inside.results().length) {
        Calls calls = new Calls(new Site(body, node), at.calls());
        into.add(new Place(inside, inside.input(inside.results()[port], 0), calls));
      }
    } else if (body.is(node, Ops.ARGUMENT)) {
      Calls calls = at.calls();
      List<Site> sites = calls != null ? List.of(calls.site()) : callers(body);
      int position = body.position(node);
      for (Site site : sites.subList(0, Math.min(MOST_CALLERS, sites.size()))) {
        Body caller = site.body();
        if (caller.callee(site.node()) != null && position < caller.dataInputCount(site.node())) {
          Calls outer = calls == null ? null : calls.outer();
          into.add(new Place(caller, caller.input(site.node(), position), outer));
        }
      }
    }
  }

  static List<Site> callers(Body function) {
    return CallGraph.of(function.graph()).sites(requireNonNull(function.function()));
  }
}
