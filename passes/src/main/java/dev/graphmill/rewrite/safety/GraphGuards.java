package dev.graphmill.rewrite.safety;

import dev.graphmill.facts.effects.Effects;
import dev.graphmill.facts.effects.Exposures;
import dev.graphmill.facts.protect.ChosenNames;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.facts.protect.ProtectedTypes;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.ShapeInference;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.facts.xla.CompiledBodies;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.FactKey;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.OpCount;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Options;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What holds for a whole graph while passes work on it: which names are protected, which ops may be
 * brought in, and the facts that span its bodies. {@link Guards} is the same for one body.
 */
public abstract class GraphGuards {
  public static final FactKey<Shapes> SHAPES = FactKey.forOnePass();
  public static final FactKey<Exposures> EXPOSURES = FactKey.forOnePass();
  private static final FactKey<ShapeInference> INFERENCE = FactKey.forOnePass();
  private static final FactKey<Set<Body>> LOOP_BODIES = FactKey.forOnePass();
  private static final FactKey<Set<Body>> COMPILED = FactKey.forOnePass();

  private final ModelGraph model;
  private final Options options;
  private final Supplier<Protection> protector;
  private final SharperShapes sharperShapes = new SharperShapes();
  private Protection protection;
  private final ProtectedTypes protectedTypes;
  private BitSet chosenNames = new BitSet();
  private @Nullable AlteredNames alteredNames;
  private Predicate<String> allowedOps = op -> true;
  private boolean hasInPlaceOps;
  private boolean mayHaveCompiledBodies = true;
  private int relaxations;

  protected GraphGuards(
      ModelGraph model, Endpoints endpoints, List<Pattern> keep, Options options) {
    this.model = model;
    this.options = options;
    this.protector = () -> new Protection(model, endpoints, keep);
    this.protection = protector.get();
    this.protectedTypes = new ProtectedTypes(model.graph(), protection);
    model.graph().facts().forgetProtection();
    this.hasInPlaceOps = anyInPlaceOp(model.graph());
  }

  public abstract Guards of(Body body);

  public ModelGraph model() {
    return model;
  }

  public Graph graph() {
    return model.graph();
  }

  public Options options() {
    return options;
  }

  public Protection protection() {
    return protection;
  }

  /** Stops treating a node as an input, because a pass has given it a value on request. */
  public void releaseInput(int node) {
    protection.release(node);
    graph().facts().forgetProtection();
    protectedTypes.keepOnly(protection);
  }

  /** Who refers to which function, as of now. */
  public CallGraph calls() {
    return CallGraph.of(graph());
  }

  /** Whether every caller of the function is a node that we see, so that it may be reshaped. */
  public boolean isPrivate(GraphFunction function, CallGraph callGraph) {
    return !protection.isProtected(function)
        && !function.isMarked()
        && !callGraph.isMentioned(function)
        && function.body().isRewritable();
  }

  /** Whether some op overwrites its input, so that two equal tensors cannot be one. */
  public boolean hasInPlaceOps() {
    return hasInPlaceOps;
  }

  public boolean mayUse(String op) {
    return allowedOps.test(op);
  }

  public Effects effects() {
    return Effects.of(graph());
  }

  public Exposures exposures() {
    return graph()
        .facts()
        .get(EXPOSURES, stale -> new Exposures(calls(), body -> of(body)::constantNode));
  }

  boolean isCompiled(Body body) {
    if (!mayHaveCompiledBodies || body.function() == null) {
      return false;
    }
    Set<Body> compiled = graph().facts().get(COMPILED, stale -> CompiledBodies.of(graph()));
    mayHaveCompiledBodies = !compiled.isEmpty(); // no pass makes the first one
    return compiled.contains(body);
  }

  boolean isLoopBody(Body body) {
    return graph().facts().get(LOOP_BODIES, stale -> loopBodies()).contains(body);
  }

  private Set<Body> loopBodies() {
    CallGraph calls = calls();
    return graph().functions().stream()
        .filter(
            function ->
                calls.sites(function).stream()
                    .anyMatch(site -> site.body().is(site.node(), Ops.WHILE)))
        .map(GraphFunction::body)
        .collect(Collectors.toSet());
  }

  /** Says that TensorFlow may infer more of a node's shapes, or its value, than it could before. */
  public void noteSharperShapes(Body body, int node) {
    sharperShapes.note(body, node);
  }

  /**
   * If outputs are guessed, protects the tensors that somebody named, and starts to follow what
   * becomes of the others. Call before the first edit.
   */
  public void guardGuessedNames() {
    if (protection.basis() == Protection.Basis.GUESSED) {
      chosenNames = ChosenNames.in(graph().top());
      protection.keepChosen(chosenNames);
      protectedTypes.addNodesOf(protection);
      graph().facts().forgetProtection();
      alteredNames = new AlteredNames(graph().top());
    }
  }

  public @Nullable AlteredNames alteredNames() {
    return alteredNames;
  }

  public SharperShapes sharperShapes() {
    return sharperShapes;
  }

  public ProtectedTypes protectedTypes() {
    return protectedTypes;
  }

  public Shapes shapes(Body body) {
    return graph()
        .facts()
        .get(
            SHAPES,
            body,
            stale -> stale == null ? inference().of(body) : stale.repairedWith(inference()));
  }

  public ShapeInference inference() {
    return graph()
        .facts()
        .get(
            INFERENCE,
            stale ->
                stale == null
                    ? new ShapeInference(graph(), (body, node) -> protection.isFed(body, node))
                    : stale.afterEdits());
  }

  /** From here on, no edit brings in an op that the graph is without and that fails this test. */
  public void allowOnly(Predicate<String> supported) {
    Set<String> present = graph().opCounts().stream().map(OpCount::op).collect(Collectors.toSet());
    allowedOps = supported.or(present::contains);
  }

  /** Grows whenever edits that were refused may be allowed, although no body has changed. */
  public int relaxations() {
    return relaxations;
  }

  /** Protects only what the meta graph names now. */
  protected void protectAfresh() {
    protection = protector.get();
    protection.keepChosen(chosenNames);
    protectedTypes.keepOnly(protection);
    relaxations++;
    graph().facts().forgetProtection();
  }

  /** Ends the following of names, and returns what was seen; null if outputs are not guessed. */
  protected @Nullable AlteredNames takeAlteredNames() {
    AlteredNames altered = alteredNames;
    alteredNames = null;
    return altered;
  }

  /** Has the facts that last one pass brought up to date when they are next needed. */
  protected void endPass() {
    if (alteredNames != null) {
      alteredNames.endGroup();
    }
    graph().facts().startPass();
    if (hasInPlaceOps && !anyInPlaceOp(graph())) {
      hasInPlaceOps = false; // the last has been pruned
      relaxations++;
    }
  }

  private static boolean anyInPlaceOp(Graph graph) {
    return graph.bodies().stream().anyMatch(body -> body.hasOp(Ops.IN_PLACE));
  }
}
