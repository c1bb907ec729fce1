package dev.graphmill.rewrite;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A small tree of ops to look for, such as {@code op("Neg").input(0, op("Neg").as(INNER))}. It
 * describes structure only. Whether a match may be rewritten is for the {@link Edit} to say.
 */
public final class NodePattern {
  /** Offers each way in which a tensor matches to {@code accept}, until one is accepted. */
  private interface Matcher {
    boolean offer(Match soFar, Output tensor, int slot, Predicate<Match> accept);
  }

  /** Compares ops alone, and allocates nothing. False only where the pattern cannot match. */
  private interface Sieve {
    boolean passes(Body body, int node);
  }

  private static final NodePattern ANY =
      new NodePattern(
          null, (body, node) -> true, (soFar, tensor, slot, accept) -> accept.test(soFar));

  private final @Nullable OpSet ops;
  private final Sieve sieve;
  private final Matcher matcher;

  private NodePattern(@Nullable OpSet ops, Sieve sieve, Matcher matcher) {
    this.ops = ops;
    this.sieve = sieve;
    this.matcher = matcher;
  }

  /** Any tensor. */
  public static NodePattern any() {
    return ANY;
  }

  /** A node with one of these ops. */
  public static NodePattern op(String... names) {
    return op(OpSet.of(names));
  }

  public static NodePattern op(OpSet ops) {
    return new NodePattern(
        ops,
        (body, node) -> body.is(node, ops),
        (soFar, tensor, slot, accept) -> soFar.body().is(tensor.node(), ops) && accept.test(soFar));
  }

  /** A tensor with a constant value. */
  public static NodePattern constant() {
    OpSet mayBeConstant = Ops.CONST.union(Ops.ANY_IDENTITY);
    return ANY.then(
        (body, node) -> body.is(node, mayBeConstant),
        (soFar, tensor, slot, accept) ->
            soFar.rewriter().constantNode(tensor) != Body.NONE && accept.test(soFar));
  }

  /** This, if one of the node's inputs matches too. */
  public NodePattern input(int index, NodePattern input) {
    return then(
        (body, node) -> sieve.passes(body, node) && input.mayMatchInput(body, node, index),
        (soFar, tensor, slot, accept) -> input.offerInput(soFar, tensor.node(), index, accept));
  }

  /** This, if the node's first two inputs match these in either order, as for Add or Mul. */
  public NodePattern operands(NodePattern one, NodePattern other) {
    return then(
        (body, node) ->
            sieve.passes(body, node)
                && ((other.mayMatchInput(body, node, 1) && one.mayMatchInput(body, node, 0))
                    || (other.mayMatchInput(body, node, 0) && one.mayMatchInput(body, node, 1))),
        (soFar, tensor, slot, accept) -> {
          int node = tensor.node();
          return other.offerInput(soFar, node, 1, half -> one.offerInput(half, node, 0, accept))
              || other.offerInput(soFar, node, 0, half -> one.offerInput(half, node, 1, accept));
        });
  }

  /**
   * This, if the tensor passes a test. One that fails it is no match, and no reason is recorded.
   */
  public NodePattern where(BiPredicate<Rewriter, Output> test) {
    return then(
        sieve,
        (soFar, tensor, slot, accept) -> test.test(soFar.rewriter(), tensor) && accept.test(soFar));
  }

  /** This, with the matched tensor kept under a name. */
  public NodePattern as(Capture capture) {
    return then(
        sieve, (soFar, tensor, slot, accept) -> accept.test(soFar.with(capture, tensor, slot)));
  }

  /** A rule that describes, in the edit, what each match becomes. An empty edit changes nothing. */
  public RewriteRule becomes(BiConsumer<Match, Edit> build) {
    if (ops == null) {
      throw new IllegalArgumentException("The root of a pattern must name its ops");
    }
    return new RewriteRule(ops, this, build);
  }

  boolean mayMatch(Body body, int node) {
    return sieve.passes(body, node);
  }

  private boolean mayMatchInput(Body body, int node, int slot) {
    return slot < body.dataInputCount(node) && sieve.passes(body, body.inputNode(node, slot));
  }

  boolean offerRoot(Rewriter rewriter, int node, Predicate<Match> accept) {
    return matcher.offer(new Match(rewriter, node), Output.of(node), Body.NONE, accept);
  }

  private boolean offerInput(Match soFar, int node, int slot, Predicate<Match> accept) {
    Body body = soFar.body();
    return slot < body.dataInputCount(node)
        && matcher.offer(soFar, body.input(node, slot), slot, accept);
  }

  private NodePattern then(Sieve finer, Matcher next) {
    return new NodePattern(
        ops,
        finer,
        (soFar, tensor, slot, accept) ->
            matcher.offer(soFar, tensor, slot, match -> next.offer(match, tensor, slot, accept)));
  }
}
