package dev.graphmill.view;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.wire.Span;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What became of each node of one graph, found by looking after each pass. A node is followed
 * through the copies that inlining and freezing make of it.
 */
final class PassHistory {
  private static final String SWEEP = "prune-dead-nodes";

  private record Definition(String op, String device, Map<String, Span> attrs) {}

  /** One node, from when it was read, made or copied. */
  static final class Life {
    final Site site;

    /** Its name in the original, if it or the node that it is a copy of was there. */
    @Nullable NodeName origin;

    @Nullable String maker;
    @Nullable String mover;
    @Nullable String remover;
    final Set<String> editors = new LinkedHashSet<>();

    /** What else explains its end, such as the pass that took its last reader. */
    @Nullable String remark;

    private final List<Life> copies = new ArrayList<>(0);
    private @Nullable Life successor;
    private @Nullable String abandonedBy;
    private @Nullable Definition definition;
    private @Nullable List<Output> inputs;

    Life(Site site) {
      this.site = site;
    }

    NodeName name() {
      return NodeName.of(site.body(), site.node());
    }

    /** This node if it is still there, else the copy that is, else the one that was made last. */
    Life latest() {
      List<Life> family = new ArrayList<>(List.of(this));
      for (int next = 0; next < family.size(); next++) {
        if (family.get(next).remover == null) {
          return family.get(next);
        }
        family.addAll(family.get(next).copies);
      }
      return family.get(family.size() - 1);
    }

    /** For a removed node, the one that its readers went to, or that took it in. */
    @Nullable Life replacement() {
      Set<Life> seen = new HashSet<>();
      Life at = this;
      while (at != null && at.remover != null && seen.add(at)) {
        at = at.successor == null ? null : at.successor.latest();
      }
      return at == null || at.remover != null ? null : at;
    }
  }

  private final Graph graph;
  private final Map<Site, Life> lives = new LinkedHashMap<>();
  private final Map<NodeName, Life> originals = new HashMap<>();
  private final Map<Body, Integer> versions = new LinkedHashMap<>();

  PassHistory(Graph graph) {
    this.graph = graph;
    graph.bodies().forEach(body -> look(body, ""));
    lives
        .values()
        .forEach(
            life -> {
              life.origin = life.name();
              life.maker = null;
              originals.put(life.name(), life);
            });
  }

  /** The nodes of the original, by their names there. */
  Map<NodeName, Life> originals() {
    return originals;
  }

  /** The nodes of the result. */
  List<Life> survivors() {
    return lives.values().stream()
        .filter(life -> life.remover == null && life.site.body().isNode(life.site.node()))
        .toList();
  }

  void copied(Site from, Site to, String pass) {
    Life source = lives.get(from);
    if (source != null && !lives.containsKey(to)) {
      Life copy = new Life(to);
      copy.origin = source.origin;
      copy.maker = source.maker;
      copy.mover = pass;
      copy.editors.addAll(source.editors);
      copy.definition = source.definition;
      source.copies.add(copy);
      lives.put(to, copy);
    }
  }

  /** Puts all that has happened since the last call down to this pass. */
  void record(String pass) {
    Set<Body> present = new LinkedHashSet<>(graph.bodies());
    present.stream()
        .filter(body -> !versions.containsKey(body))
        .forEach(body -> followFunctionCopy(body, pass));
    for (Body body : present) {
      if (!Objects.equals(versions.get(body), body.version())) {
        look(body, pass);
      }
    }
    versions.keySet().retainAll(present);
    List<Life> removed =
        lives.values().stream()
            .filter(
                life ->
                    life.remover == null
                        && !(present.contains(life.site.body())
                            && life.site.body().isNode(life.site.node())))
            .collect(Collectors.toCollection(ArrayList::new));
    removed.forEach(life -> life.remover = pass);
    explainRemovals(removed, pass);
  }

  /** A pass that copies a function names the copy after it. */
  private void followFunctionCopy(Body copy, String pass) {
    versions.keySet().stream()
        .filter(
            body -> body.function() != null && copy.functionName().startsWith(body.functionName()))
        .max(Comparator.comparingInt(body -> body.functionName().length()))
        .ifPresent(
            source ->
                Arrays.stream(copy.nodes())
                    .forEach(
                        node ->
                            copied(
                                new Site(source, source.find(copy.name(node))),
                                new Site(copy, node),
                                pass)));
  }

  private void look(Body body, String pass) {
    versions.put(body, body.version());
    for (int node : body.nodes()) {
      lives.computeIfAbsent(
          new Site(body, node),
          site -> {
            Life made = new Life(site);
            made.maker = pass;
            return made;
          });
    }
    for (int node : body.nodes()) {
      Life life = Objects.requireNonNull(lives.get(new Site(body, node)));
      Definition now =
          new Definition(body.opName(node), body.device(node), body.attrs(node).meaning());
      List<Output> inputs =
          IntStream.range(0, body.inputCount(node))
              .mapToObj(slot -> body.input(node, slot))
              .toList();
      Definition before = life.definition;
      if (before != null && !before.op().equals(now.op())) {
        life.remark = pass + " had turned it into " + now.op();
      }
      if ((before != null && !before.equals(now))
          || (life.inputs != null && !life.inputs.equals(inputs))) {
        life.editors.add(pass);
      }
      followDroppedInputs(life, inputs, before != null && before.op().equals(now.op()), pass);
      life.definition = now;
      life.inputs = inputs;
    }
  }

  /**
   * An input that a node lets go of is succeeded by the new one in its place, or else by the node.
   */
  private void followDroppedInputs(Life reader, List<Output> now, boolean sameOp, String pass) {
    List<Output> before = Objects.requireNonNullElse(reader.inputs, now);
    Set<Output> kept = before.equals(now) ? null : new HashSet<>(now);
    for (int slot = 0; kept != null && slot < before.size(); slot++) {
      Life dropped = lives.get(new Site(reader.site.body(), before.get(slot).node()));
      if (dropped != null
          && before.get(slot).port() != Body.CONTROL
          && !kept.contains(before.get(slot))) {
        Life inPlace =
            sameOp && slot < now.size()
                ? lives.get(new Site(reader.site.body(), now.get(slot).node()))
                : null;
        dropped.successor = inPlace == null ? reader : inPlace;
        dropped.abandonedBy = pass;
      }
    }
  }

  /** What only a removed node read shares its fate. */
  private void explainRemovals(List<Life> removed, String pass) {
    Deque<Life> explained =
        removed.stream()
            .filter(life -> life.successor != null)
            .collect(Collectors.toCollection(ArrayDeque::new));
    while (!explained.isEmpty()) {
      Life life = explained.pop();
      if (pass.equals(SWEEP) && life.remark == null && life.remover != null) {
        life.remark = life.abandonedBy + " had removed its last consumer";
      }
      for (Output input : Objects.requireNonNullElse(life.inputs, List.<Output>of())) {
        Life producer = lives.get(new Site(life.site.body(), input.node()));
        if (producer != null && producer.successor == null && input.port() != Body.CONTROL) {
          producer.successor = life;
          producer.abandonedBy = life.abandonedBy;
          if (producer.remover != null) {
            explained.add(producer);
          }
        }
      }
    }
  }
}
