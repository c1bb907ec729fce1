package dev.graphmill.view;

import dev.graphmill.audit.FindingRow;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One graph as the page gets it; {@code data.js} declares the same fields.
 *
 * @param boxes the first is the top level
 * @param notes what could not be worked out for this graph
 */
record Drawing(
    List<String> tags,
    List<Signature> signatures,
    List<Node> nodes,
    List<Box> boxes,
    List<Finding> findings,
    List<String> notes) {
  /**
   * A node or a stand-in.
   *
   * @param label what is drawn
   * @param inputs each input's node and port, in turn; -1 is a control edge's port
   * @param facts an index into the page's {@link Facts}
   * @param calls the boxes of the functions that it names
   * @param slot which argument or result of its function a stand-in is
   */
  record Node(
      String name,
      @Nullable String label,
      List<Integer> inputs,
      int facts,
      @Nullable List<Integer> calls,
      @Nullable Integer slot,
      Changes.@Nullable Change change,
      @Nullable List<Changes.Decline> declines) {}

  /** What one kind of request feeds and fetches. The first is the one that is served. */
  record Signature(String name, boolean guessed, List<Endpoint> endpoints) {}

  /** An input or an output, at the index of its node if the graph has that. */
  record Endpoint(
      String direction, String key, String tensor, String type, @Nullable Integer node) {}

  /**
   * What many nodes have in common.
   *
   * @param outputs the type and shape of each
   * @param standIn true for a function's argument or result, and for a missing input
   */
  record Facts(
      String op,
      boolean standIn,
      @Nullable String device,
      List<String> outputs,
      List<List<String>> attrs,
      @Nullable String loop,
      @Nullable String cluster,
      @Nullable String blocker) {}

  /**
   * The top level, a function, a scope or a part of one.
   *
   * @param members a node's index, or the complement ({@code ~index}) of a box's
   * @param layout an index into the page's layouts
   * @param links in the order of the layout's routes
   */
  record Box(String kind, String label, List<Integer> members, int layout, List<Link> links) {}

  /**
   * The edges from one member of a box to another.
   *
   * @param kind {@code data}, {@code back}, or {@code control} if none carries a tensor
   */
  record Link(int from, int to, int edges, String kind) {}

  /** A finding, at the index of its node if it has one. */
  record Finding(
      String severity, String rule, @Nullable Integer node, String message, String remedy) {
    static Finding of(FindingRow row, @Nullable Integer node) {
      return new Finding(row.severity().label(), row.rule(), node, row.message(), row.remedy());
    }
  }
}
