package dev.graphmill.view;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.elk.alg.layered.LayeredLayoutProvider;
import org.eclipse.elk.alg.layered.options.CycleBreakingStrategy;
import org.eclipse.elk.alg.layered.options.FixedAlignment;
import org.eclipse.elk.alg.layered.options.LayeredOptions;
import org.eclipse.elk.core.data.LayoutMetaDataService;
import org.eclipse.elk.core.math.ElkPadding;
import org.eclipse.elk.core.options.Direction;
import org.eclipse.elk.core.options.EdgeRouting;
import org.eclipse.elk.core.util.ElkUtil;
import org.eclipse.elk.core.util.NullElkProgressMonitor;
import org.eclipse.elk.graph.ElkEdge;
import org.eclipse.elk.graph.ElkNode;
import org.eclipse.elk.graph.util.ElkGraphUtil;

/**
 * Where the Eclipse Layout Kernel puts the members of one box, in pixels.
 *
 * @param places each member's left, top and width
 * @param routes each link's points as x, y, x, y and so on; none for a link that is left out
 */
record Layout(int width, int height, List<List<Integer>> places, List<List<Integer>> routes) {
  static final int MEMBER_HEIGHT = 40;

  /** In a box with more links than this, those of a hub are left out. */
  private static final int CROWDED_LINKS = 80;

  /** More links into a member than this, or out of it, make it a hub: a saver, or a global step. */
  private static final int HUB_LINKS = 12;

  private static final int MOST_LINKS = 700;

  /** The edges from one member to another. Members are numbered producers first. */
  record Link(int from, int to, boolean back) {}

  /** All that a layout depends on. Many boxes of a model are alike, and so share one. */
  record Problem(List<Integer> widths, List<Link> links) {}

  static {
    LayoutMetaDataService.getInstance(); // Registers how to copy the options' defaults.
  }

  static Layout of(Problem problem) {
    ElkNode box = emptyBox();
    List<ElkNode> members = new ArrayList<>();
    for (int width : problem.widths) {
      ElkNode member = ElkGraphUtil.createNode(box);
      member.setDimensions(width, MEMBER_HEIGHT);
      members.add(member);
    }
    Map<Link, ElkEdge> edges = new HashMap<>();
    for (Link link : drawn(problem)) {
      // Turned around, a back edge cannot upset the order of its loop.
      ElkNode upper = members.get(link.back ? link.to : link.from);
      ElkNode lower = members.get(link.back ? link.from : link.to);
      edges.put(link, ElkGraphUtil.createSimpleEdge(upper, lower));
    }
    new LayeredLayoutProvider().layout(box, new NullElkProgressMonitor());
    return new Layout(
        (int) Math.ceil(box.getWidth()),
        (int) Math.ceil(box.getHeight()),
        members.stream().map(one -> pixels(one.getX(), one.getY(), one.getWidth())).toList(),
        problem.links.stream()
            .map(
                link -> edges.containsKey(link) ? route(edges.get(link), link) : List.<Integer>of())
            .toList());
  }

  private static ElkNode emptyBox() {
    ElkNode box = ElkGraphUtil.createGraph();
    box.setProperty(LayeredOptions.DIRECTION, Direction.DOWN);
    box.setProperty(LayeredOptions.EDGE_ROUTING, EdgeRouting.ORTHOGONAL);
    box.setProperty(LayeredOptions.CYCLE_BREAKING_STRATEGY, CycleBreakingStrategy.GREEDY);
    box.setProperty(LayeredOptions.NODE_PLACEMENT_BK_FIXED_ALIGNMENT, FixedAlignment.BALANCED);
    box.setProperty(LayeredOptions.THOROUGHNESS, 3);
    box.setProperty(LayeredOptions.PADDING, new ElkPadding(0));
    box.setProperty(LayeredOptions.SPACING_NODE_NODE, 16.0);
    box.setProperty(LayeredOptions.SPACING_NODE_NODE_BETWEEN_LAYERS, 36.0);
    box.setProperty(LayeredOptions.SPACING_EDGE_NODE_BETWEEN_LAYERS, 18.0);
    box.setProperty(LayeredOptions.SPACING_EDGE_EDGE_BETWEEN_LAYERS, 2.0);
    box.setProperty(LayeredOptions.SPACING_EDGE_EDGE, 6.0);
    return box;
  }

  /** The links that help a reader. The page draws the others when one of their ends is chosen. */
  private static List<Link> drawn(Problem problem) {
    if (problem.links.size() <= CROWDED_LINKS) {
      return problem.links;
    }
    int[] outgoing = new int[problem.widths.size()];
    int[] incoming = new int[problem.widths.size()];
    for (Link link : problem.links) {
      outgoing[link.from]++;
      incoming[link.to]++;
    }
    return problem.links.stream()
        .filter(link -> outgoing[link.from] <= HUB_LINKS && incoming[link.to] <= HUB_LINKS)
        .sorted(Comparator.comparingInt(link -> Math.abs(link.to - link.from)))
        .limit(MOST_LINKS)
        .toList();
  }

  private static List<Integer> route(ElkEdge edge, Link link) {
    var points = new ArrayList<>(ElkUtil.createVectorChain(edge.getSections().get(0)));
    if (link.back) {
      Collections.reverse(points);
    }
    return points.stream().flatMap(point -> Stream.of(round(point.x), round(point.y))).toList();
  }

  private static List<Integer> pixels(double... values) {
    return IntStream.range(0, values.length).mapToObj(index -> round(values[index])).toList();
  }

  private static int round(double value) {
    return (int) Math.round(value);
  }
}
