package dev.graphmill.view;

import static java.util.Objects.requireNonNull;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.ops.Ops;
import dev.graphmill.page.Pool;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns one graph into a {@link Drawing}. */
final class DrawingBuilder {
  /** A node or a box, as a member of a box. */
  private record Place(int box, int position, int depth, @Nullable Place outer) {}

  private static final class Draft {
    final String kind;
    final String label;
    final List<Integer> members = new ArrayList<>();
    final List<Integer> widths = new ArrayList<>();
    final Map<Layout.Link, Drawing.Link> links = new LinkedHashMap<>();

    Draft(String kind, String label) {
      this.kind = kind;
      this.label = label;
    }
  }

  private final Drawable subject;
  private final Changes changes;
  private final Pool<Drawing.Facts> facts;

  private final List<Drawing.Node> nodes = new ArrayList<>();
  private final List<Draft> boxes = new ArrayList<>();
  private final Map<String, Integer> boxOfFunction = new HashMap<>();
  private final Map<NodeName, Integer> indexOfNode = new HashMap<>();

  DrawingBuilder(Drawable subject, Changes changes, Pool<Drawing.Facts> facts) {
    this.subject = subject;
    this.changes = changes;
    this.facts = facts;
  }

  /** Adds each box's layout problem to the pool, to be solved once all graphs are drawn. */
  Drawing draw(List<FindingRow> findings, Pool<Layout.Problem> problems) {
    List<Body> bodies = subject.graph().bodies();
    for (Body body : bodies) {
      if (body.function() != null) {
        boxOfFunction.put(body.functionName(), boxes.size());
      }
      boxes.add(new Draft(body.function() == null ? "graph" : "function", body.functionName()));
    }
    for (int index = 0; index < bodies.size(); index++) {
      draw(bodies.get(index), index);
    }

    return new Drawing(
        subject.tags(),
        subject.signatures(),
        nodes,
        boxes.stream().map(box -> close(box, problems)).toList(),
        findings.stream()
            .sorted(Comparator.comparing(FindingRow::severity))
            .map(row -> Drawing.Finding.of(row, indexOf(row)))
            .toList(),
        subject.notes());
  }

  private @Nullable Integer indexOf(FindingRow row) {
    return row.node() == null ? null : indexOfNode.get(subject.nodeOf(row.function(), row.node()));
  }

  private static Drawing.Box close(Draft box, Pool<Layout.Problem> problems) {
    int layout = problems.indexOf(new Layout.Problem(box.widths, List.copyOf(box.links.keySet())));
    return new Drawing.Box(
        box.kind, box.label, box.members, layout, List.copyOf(box.links.values()));
  }

  /** A body that was just read has no removed nodes, so the drawing's indices follow its own. */
  private void draw(Body body, int box) {
    int first = nodes.size();
    nodes.addAll(Collections.nCopies(body.size(), null));
    Place[] places = new Place[body.size()];
    fill(box, null, Scope.in(body), body, first, places);
    for (int node = 0; node < body.size(); node++) {
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        int input = body.inputNode(node, slot);
        link(
            places[input],
            places[node],
            body.isBackEdge(input, node),
            body.inputPort(node, slot) == Body.CONTROL);
      }
    }
  }

  private void fill(
      int box, @Nullable Place outer, List<Scope> members, Body body, int first, Place[] places) {
    Draft open = boxes.get(box);
    for (Scope member : members) {
      Place place = new Place(box, open.members.size(), outer == null ? 0 : outer.depth + 1, outer);
      int node = member.node();
      if (node == Body.NONE) {
        int inner = boxes.size();
        boxes.add(new Draft(member.kind(), member.label()));
        open.members.add(~inner);
        open.widths.add(width(Math.max(member.label().length(), "1,000 nodes".length()) + 3));
        fill(inner, place, member.members(), body, first, places);
      } else {
        Drawing.Facts known = subject.factsOf(body, node);
        Drawing.Node drawn = node(body, node, member.label(), first, facts.indexOf(known));
        nodes.set(first + node, drawn);
        places[node] = place;
        open.members.add(first + node);
        int sign = drawn.calls() == null ? 0 : 3;
        open.widths.add(width(Math.max(member.label().length(), known.op().length()) + sign));
      }
    }
  }

  /** In a few steps, so that more boxes are alike. The page cuts a label that does not fit. */
  private static int width(int characters) {
    return Math.min(220, Math.max(100, (characters * 7 + 24 + 29) / 30 * 30 + 10));
  }

  private Drawing.Node node(Body body, int node, String label, int first, int factsIndex) {
    List<Integer> inputs = new ArrayList<>();
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      inputs.addAll(List.of(first + body.inputNode(node, slot), body.inputPort(node, slot)));
    }
    NodeName name = NodeName.of(body, node);
    List<Integer> calls = body.isNode(node) ? calls(body, node) : List.of();
    if (body.isNode(node)) {
      indexOfNode.putIfAbsent(name, first + node);
    }
    return new Drawing.Node(
        name.node(),
        label.equals(name.node()) ? null : label,
        inputs,
        factsIndex,
        calls.isEmpty() ? null : calls,
        body.is(node, Ops.ARGUMENT) || body.is(node, Ops.RESULT) ? body.position(node) : null,
        body.isNode(node) ? changes.byNode().get(name) : null,
        body.isNode(node) ? changes.declines().get(name) : null);
  }

  private List<Integer> calls(Body body, int node) {
    return Stream.concat(
            Stream.ofNullable(body.callee(node)).map(GraphFunction::name),
            body.attrs(node).functionNames().stream())
        .distinct()
        .map(boxOfFunction::get)
        .filter(Objects::nonNull)
        .toList();
  }

  /** An edge is drawn in the innermost box that holds both of its ends. */
  private void link(Place producer, Place consumer, boolean back, boolean control) {
    Place from = producer;
    Place to = consumer;
    while (from.box != to.box) {
      if (from.depth >= to.depth) {
        from = requireNonNull(from.outer);
      } else {
        to = requireNonNull(to.outer);
      }
    }
    if (from.position != to.position) {
      String kind = back ? "back" : control ? "control" : "data";
      boxes
          .get(from.box)
          .links
          .merge(
              new Layout.Link(from.position, to.position, back),
              new Drawing.Link(from.position, to.position, 1, kind),
              (known, added) ->
                  new Drawing.Link(
                      known.from(), known.to(), known.edges() + 1, control ? known.kind() : kind));
    }
  }
}
