package dev.graphmill.view;

import static java.util.Objects.requireNonNull;

import dev.graphmill.graph.Body;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A body's nodes as a tree, by the slashes in their names.
 *
 * @param kind {@code node}, {@code scope}, or {@code part} for a share of an overfull scope
 * @param label its name, less what the scope around it says
 * @param node {@link Body#NONE} unless it is one
 */
record Scope(String kind, String label, int node, List<Scope> members) {
  /** Layout takes more than linear time, and nobody can read a larger box. */
  private static final int MOST_MEMBERS = 400;

  private static final int PART_MEMBERS = 200;
  private static final int MOST_OUTSIDE_PARTS = 20;
  private static final int MOST_LEVELS = 24;

  /** The outermost nodes and scopes, stand-ins included, producers first. */
  static List<Scope> in(Body body) {
    return group(body, flowOrder(body), 0, 0);
  }

  /** Groups nodes whose names agree up to {@code start} by the segment that begins there. */
  private static List<Scope> group(Body body, List<Integer> nodes, int start, int level) {
    Map<Object, List<Integer>> bySegment = new LinkedHashMap<>();
    for (int node : nodes) {
      String name = body.name(node);
      boolean alone = !body.isNode(node) || name.length() <= start || level == MOST_LEVELS;
      Object key = alone ? Integer.valueOf(node) : name.substring(start, segmentEnd(name, start));
      // Put last, so that a scope comes after all that it reads.
      List<Integer> sharing =
          bySegment.containsKey(key) ? bySegment.remove(key) : new ArrayList<>();
      sharing.add(node);
      bySegment.put(key, sharing);
    }
    List<Scope> members = new ArrayList<>();
    for (List<Integer> sharing : bySegment.values()) {
      String name = body.name(sharing.get(0));
      int end = segmentEnd(name, start);
      // A node with one helper, such as "add" with "add/y", is not worth a box.
      if (sharing.size() == 1
          || (sharing.size() == 2
              && sharing.stream().anyMatch(node -> body.name(node).length() == end))) {
        sharing.forEach(node -> members.add(leaf(body, node, start)));
      } else {
        members.add(scope(name.substring(start, end), group(body, sharing, end + 1, level + 1)));
      }
    }
    return inParts(members);
  }

  /** The node "a" is inside the scope "a", where nothing would be left of its name. */
  private static Scope leaf(Body body, int node, int start) {
    String name = body.name(node);
    int from = name.length() > start ? start : name.lastIndexOf('/', name.length() - 2) + 1;
    return new Scope("node", name.substring(from), node, List.of());
  }

  private static int segmentEnd(String name, int start) {
    int slash = name.indexOf('/', start);
    return slash < 0 ? name.length() : slash;
  }

  /** A scope that holds only another is one box with both names. */
  private static Scope scope(String label, List<Scope> members) {
    Scope first = members.get(0);
    return members.size() == 1
        ? new Scope("scope", label + "/" + first.label, Body.NONE, first.members)
        : new Scope("scope", label, Body.NONE, members);
  }

  /** A few large scopes are what a reader looks for, so they stay outside the parts. */
  private static List<Scope> inParts(List<Scope> members) {
    if (members.size() <= MOST_MEMBERS) {
      return members;
    }
    Map<Boolean, List<Scope>> byLargeness =
        members.stream().collect(Collectors.partitioningBy(one -> one.nodeCount() > PART_MEMBERS));
    List<Scope> large = requireNonNull(byLargeness.get(true));
    if (large.size() > MOST_OUTSIDE_PARTS) {
      return parts(members);
    }
    return Stream.concat(large.stream(), parts(requireNonNull(byLargeness.get(false))).stream())
        .toList();
  }

  private static List<Scope> parts(List<Scope> members) {
    int count = (members.size() + PART_MEMBERS - 1) / PART_MEMBERS;
    List<Scope> parts = new ArrayList<>();
    for (int part = 0; part < count; part++) {
      int from = part * PART_MEMBERS;
      parts.add(
          new Scope(
              "part",
              String.format(Locale.ROOT, "part %d of %d", part + 1, count),
              Body.NONE,
              members.subList(from, Math.min(members.size(), from + PART_MEMBERS))));
    }
    return inParts(parts);
  }

  private int nodeCount() {
    return node == Body.NONE ? members.stream().mapToInt(Scope::nodeCount).sum() : 1;
  }

  /**
   * Each node soon after its inputs, so that a weight lands in the part that reads it. Unlike
   * {@link Body#topologicalOrder}, this takes a graph with cycles.
   */
  private static List<Integer> flowOrder(Body body) {
    List<Integer> order = new ArrayList<>();
    BitSet seen = new BitSet();
    int[] nextSlot = new int[body.size()];
    int[] sinksFirst =
        IntStream.concat(
                IntStream.range(0, body.size()).filter(node -> body.useCount(node) == 0),
                IntStream.range(0, body.size()))
            .filter(body::isLive)
            .toArray();
    Deque<Integer> path = new ArrayDeque<>();
    for (int sink : sinksFirst) {
      if (!seen.get(sink)) {
        seen.set(sink);
        path.push(sink);
      }
      while (!path.isEmpty()) {
        int node = path.element();
        if (nextSlot[node] == body.inputCount(node)) {
          order.add(path.pop());
          continue;
        }
        int input = body.inputNode(node, nextSlot[node]++);
        if (!seen.get(input)) {
          seen.set(input);
          path.push(input);
        }
      }
    }
    return order;
  }
}
