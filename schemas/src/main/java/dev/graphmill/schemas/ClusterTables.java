package dev.graphmill.schemas;

import static dev.graphmill.schemas.Column.big;
import static dev.graphmill.schemas.Column.integer;
import static dev.graphmill.schemas.Column.text;

/** The tables on control flow and XLA auto-clustering. */
public final class ClusterTables {
  public static final Table FRAMES =
      Table.perGraph(
          "frames",
          "One row per while loop, of either kind.",
          Table.FUNCTION,
          text("frame", "The `frame_name` of a v1 loop, or the name of a While node."),
          text("parent", "The enclosing loop, which may be in a caller; empty if there is none."),
          integer("depth", "1 for an outermost loop."),
          big("nodes", "Nodes in the frame, or in the condition and body, but not in inner loops."),
          integer("loop_variables", "Merge nodes with a back edge, or the inputs of a While."),
          integer("back_edges", "Edges from a NextIteration to a Merge; 0 for a While."),
          text("kind", "`v1` or `functional`."));

  public static final Table CLUSTER_OPS =
      Table.perGraph(
          "cluster_ops",
          "The op histogram of each XLA cluster, and of what stays out.",
          integer("cluster", "The cluster's number in its graph; null when unclustered.").orNull(),
          text("op", "The op."),
          big("nodes", "Its nodes, those that clustering adds included."));

  public static final Table CLUSTER_BLOCKERS =
      Table.perGraph(
          "cluster_blockers",
          "One row per unclustered node, with what kept it out.",
          Table.FUNCTION,
          text("node", "The node; in a SavedModel, behind the names of the calls that lead to it."),
          text("op", "Its op."),
          text("reason", "Such as `no-kernel`, `control-flow`, `ref-input` or `too-small`."),
          text("detail", "More on the reason, such as the op at fault in a function.").orNull());

  public static final Table DEADNESS =
      Table.perGraph(
          "deadness",
          "When each top-level tensor is live.",
          text("tensor", "`n:0`, or `^n` for the control port."),
          integer("class", "Equal within a graph for tensors with the same predicate."),
          text("predicate", "The formula, cut short with `...` past 10,000 characters."));

  public static final Table UNSAFE_PAIRS =
      Table.perGraph(
          "unsafe_pairs",
          "Top-level resource operations whose order one XLA cluster could not keep.",
          text("earlier", "A node that writes a resource."),
          text("later", "A node downstream of it that reads one."));

  public static final Table REF_RELATED =
      Table.perGraph(
          "ref_related",
          "Top-level nodes downstream of a reference variable, and all that feeds those.",
          text("node", "The node."));

  private ClusterTables() {}
}
