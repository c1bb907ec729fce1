package dev.graphmill.facts.shape;

import static java.util.Objects.requireNonNull;

import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.OpTable;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The table of shape rules. An op without one has outputs of unknown shape. */
final class Rules {
  /** Gives a node's first outputs; those after them are unknown. */
  interface Rule {
    Fact[] infer(Node node);
  }

  private static final Fact[] NOTHING = {};
  private static final Rules ALL = new Rules();

  static {
    SourceRules.register(ALL);
    ElementwiseRules.register(ALL);
    ArrayRules.register(ALL);
    SliceRules.register(ALL);
    NetworkRules.register(ALL);
    FeatureRules.register(ALL);
  }

  private final @Nullable Rule[] byOp = new Rule[new OpTable().size()];

  static boolean covers(int op) {
    return op < ALL.byOp.length && ALL.byOp[op] != null;
  }

  static Fact[] apply(Node node) {
    int op = node.body.opId(node.index);
    Rule rule = covers(op) ? ALL.byOp[op] : null;
    try {
      return rule == null ? NOTHING : rule.infer(node);
    } catch (Node.Unsure | ArithmeticException e) {
      return NOTHING;
    }
  }

  /** Each of these takes op names, separated by spaces. */
  void facts(String ops, Rule rule) {
    for (String op : ops.strip().split("\\s+", -1)) {
      byOp[requireNonNull(OpCatalogue.named(op), op).id()] = rule;
    }
  }

  void fact(String ops, Function<Node, Fact> rule) {
    facts(ops, node -> new Fact[] {rule.apply(node)});
  }

  void shape(String ops, Function<Node, Shape> rule) {
    fact(ops, node -> Fact.of(rule.apply(node)));
  }

  void dims(String ops, Function<Node, long[]> rule) {
    shape(ops, node -> Shape.of(rule.apply(node)));
  }

  void shapes(String ops, Function<Node, List<Shape>> rule) {
    facts(ops, node -> Fact.ofEach(rule.apply(node), Fact::of));
  }
}
