package dev.graphmill.io.mlir.reader;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Nodes to wait for, such as those behind a control token. */
final class Waits {
  static final Waits NOTHING = new Waits(List.of());

  /** Each reader gets an edge from each node. Past both of these limits, a NoOp joins the nodes. */
  private static final int FEW = 8;

  private static final int MOST_EDGES = 65_536;

  /** A chain of unions would copy ever longer lists, so after this many a NoOp joins the nodes. */
  private static final int MOST_COPIES = 32;

  private List<DraftNode> nodes;
  private int readers;
  private int copies;

  Waits(Collection<DraftNode> nodes) {
    this.nodes = List.copyOf(nodes);
  }

  static Waits of(DraftNode node) {
    return new Waits(List.of(node));
  }

  static Waits union(List<Waits> parts, DraftBody body) {
    if (parts.size() <= 1) {
      return parts.isEmpty() ? NOTHING : parts.get(0);
    }
    List<Waits> distinct = parts.stream().filter(part -> !part.isEmpty()).distinct().toList();
    if (distinct.size() <= 1) {
      return distinct.isEmpty() ? NOTHING : distinct.get(0);
    }
    Set<DraftNode> all = new LinkedHashSet<>();
    int copies = 0;
    for (Waits part : distinct) {
      all.addAll(part.copies >= MOST_COPIES ? part.joined(body) : part.read(body));
      copies = Math.max(copies, part.copies + 1);
    }
    Waits union = new Waits(all);
    union.copies = copies;
    return union;
  }

  boolean isEmpty() {
    return nodes.isEmpty();
  }

  /** To look at. For edges, use {@link #addTo}. */
  List<DraftNode> nodes() {
    return nodes;
  }

  /** Whether all of them are known to run before the node. */
  boolean areBefore(DraftNode node) {
    return nodes.isEmpty() || nodes.stream().allMatch(node::follows);
  }

  void addTo(DraftNode reader, DraftBody body) {
    for (DraftNode node : read(body)) {
      if (!reader.follows(node)) {
        reader.addControl(node);
      }
    }
  }

  /** For the edges that the text spells out, which are kept even where others imply them. */
  void addEachTo(DraftNode reader, DraftBody body) {
    read(body).forEach(reader::addControl);
  }

  private List<DraftNode> read(DraftBody body) {
    return nodes.size() > FEW && ++readers > FEW && (long) readers * nodes.size() > MOST_EDGES
        ? joined(body)
        : nodes;
  }

  private List<DraftNode> joined(DraftBody body) {
    DraftNode join = body.add("NoOp");
    nodes.forEach(join::addControl);
    nodes = List.of(join);
    copies = 0;
    return nodes;
  }
}
