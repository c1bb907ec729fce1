package dev.graphmill.shape;

import static java.util.Objects.requireNonNull;

import dev.graphmill.ops.OpCatalogue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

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
  }

  private final Map<String, Rule> byOp = new HashMap<>();

  static boolean covers(String op) {
    return ALL.byOp.containsKey(op);
  }

  static Fact[] apply(Node node) {
    Rule rule = ALL.byOp.get(node.op());
    try {
      return rule == null ? NOTHING : rule.infer(node);
    } catch (Node.Unsure | ArithmeticException e) {
      return NOTHING;
    }
  }

  /** Each of these takes op names, separated by spaces. */
  void facts(String ops, Rule rule) {
    for (String op : ops.strip().split("\\s+", -1)) {
      requireNonNull(OpCatalogue.named(op), op);
      byOp.put(op, rule);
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
