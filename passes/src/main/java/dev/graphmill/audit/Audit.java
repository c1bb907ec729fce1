package dev.graphmill.audit;

import dev.graphmill.facts.serving.ServedModel;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Site;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.formats.SavedModelFormat;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpSet;
import dev.graphmill.options.Option;
import dev.graphmill.tables.Rows;
import dev.graphmill.tables.Subject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a rule is given to check one graph: the graph, facts about it, and methods to report
 * findings.
 */
public final class Audit {
  /** For a rule that looks at every node. */
  public static final Predicate<Op> ANY_OP = op -> true;

  private final Subject subject;
  private final Usage usage;
  private final RuleInfo rule;
  private final Rows rows;
  private final NodeWalk walk;

  public Audit(Subject subject, Usage usage, NodeWalk walk, RuleInfo rule, Rows rows) {
    this.walk = walk;
    this.subject = subject;
    this.usage = usage;
    this.rule = rule;
    this.rows = rows;
  }

  public Subject subject() {
    return subject;
  }

  /** Where the rule's findings go. */
  public Rows rows() {
    return rows;
  }

  public Graph graph() {
    return subject.graph();
  }

  /** The value of one of the rule's {@link Rule#options}. */
  public <T> T option(Option<T> option) {
    return subject.options().get(option);
  }

  public Usage usage() {
    return usage;
  }

  /** Whether {@code --target serving} was given. An error then means that a server fails. */
  public boolean isForServer() {
    return usage.isForServer();
  }

  /** For a fault that stops a server, and not someone who loads the model in another way. */
  public Severity errorOnServer() {
    return isForServer() ? Severity.ERROR : Severity.WARNING;
  }

  /** Whether a server loads this graph of the file, or would if the file had the right tags. */
  public boolean isServersGraph() {
    ModelGraph picked = ServedModel.pickedFrom(subject.file());
    return picked == null ? subject.isMainGraph() : picked.equals(subject.model());
  }

  /** A fault in a graph that the server never opens, such as one for training, does not stop it. */
  private Severity forThisGraph(Severity severity) {
    return severity == Severity.ERROR && isForServer() && !isServersGraph()
        ? Severity.WARNING
        : severity;
  }

  /**
   * Has the walk that all rules share call {@code action} for each node with a wanted op, in
   * functions too. The walk starts after {@link Rule#check} has returned.
   */
  public void onNodes(Predicate<Op> wanted, Consumer<Site> action) {
    walk.add(rule, wanted, null, action);
  }

  /**
   * As {@link #onNodes}, for only the nodes that {@code suspect} holds for. It is asked about one
   * of the nodes that share an op and attributes, so it must read nothing else, and no annotation.
   */
  public void onAttrs(Predicate<Op> wanted, Predicate<Site> suspect, Consumer<Site> action) {
    walk.add(rule, wanted, suspect, action);
  }

  public void onNodes(OpSet wanted, Consumer<Site> action) {
    onNodes(op -> wanted.contains(op.id()), action);
  }

  /** Runs once the walk of {@link #onNodes} has seen every node. */
  public void afterNodes(Runnable action) {
    walk.addEnding(rule, action);
  }

  /** Every node, at once, in a walk of this rule's own. That is slower than {@link #onNodes}. */
  public void forEachNode(Consumer<Site> action) {
    for (Body body : graph().bodies()) {
      for (int node : body.nodes()) {
        action.accept(new Site(body, node));
      }
    }
  }

  public void report(Site site, String message) {
    report(rule.severity(), site, message);
  }

  public void report(Severity severity, Site site, String message) {
    Body body = site.body();
    rows.add(
        FindingRow.FINDINGS,
        new FindingRow(
            rows.graph(),
            rule.id(),
            forThisGraph(severity),
            body.functionName(),
            body.name(site.node()),
            body.opName(site.node()),
            message,
            rule.remedy(),
            usage.isReachable(site)));
  }

  /** A finding about the whole graph or its files. */
  public void reportGraph(Severity severity, String message) {
    rows.add(
        FindingRow.FINDINGS,
        new FindingRow(
            rows.graph(),
            rule.id(),
            forThisGraph(severity),
            "",
            null,
            null,
            message,
            rule.remedy(),
            null));
  }

  /** Python's loader imports every function of a SavedModel, whether or not it is called. */
  public boolean importsEveryFunction() {
    return !isForServer() && SavedModelFormat.holds(subject.file());
  }

  /** Whether one of TensorFlow's loaders checks the body's nodes. */
  public boolean isChecked(Body body) {
    return usage.isLoaded(body) || importsEveryFunction();
  }

  /** A fault in a function that no loader checks is only {@code info}. */
  public void reportLoadFault(Site site, String message) {
    report(isChecked(site.body()) ? rule.severity() : Severity.INFO, site, message);
  }

  /**
   * One finding for all the nodes that get the same message; a null message means that the node is
   * fine.
   */
  public void reportGrouped(Predicate<Op> wanted, Function<Site, @Nullable String> messageOf) {
    onNodes(wanted, grouping(messageOf));
  }

  /** As {@link #reportGrouped}, for a message that reads no more than {@link #onAttrs} allows. */
  public void reportGroupedByAttrs(
      Predicate<Op> wanted, Function<Site, @Nullable String> messageOf) {
    onAttrs(wanted, site -> messageOf.apply(site) != null, grouping(messageOf));
  }

  private Consumer<Site> grouping(Function<Site, @Nullable String> messageOf) {
    Map<String, List<Site>> groups = new LinkedHashMap<>();
    afterNodes(
        () -> groups.forEach((message, sites) -> reportGroup(rule.severity(), sites, message)));
    return site -> {
      String message = messageOf.apply(site);
      if (message != null) {
        groups.computeIfAbsent(message, unused -> new ArrayList<>()).add(site);
      }
    };
  }

  /** One finding for several nodes. It names one of them, and prefers one that serving can run. */
  public void reportGroup(Severity severity, List<Site> sites, String message) {
    Site example = sites.stream().filter(usage::isReachable).findFirst().orElse(sites.get(0));
    report(
        severity,
        example,
        message + " (" + sites.size() + (sites.size() == 1 ? " node)" : " nodes)"));
  }
}
