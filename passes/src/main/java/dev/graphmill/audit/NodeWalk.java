package dev.graphmill.audit;

import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Site;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.Op;
import dev.graphmill.schemas.GraphException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One walk over a graph's nodes for all the rules. A node meets only the rules that want its op and
 * its attributes.
 */
public final class NodeWalk {
  /** What one rule wants of the walk. */
  private record Visitor(
      RuleInfo rule,
      Predicate<Op> wantsOp,
      @Nullable Predicate<Site> wantsAttrs,
      Consumer<Site> action) {}

  /** The visitors that want one op with one set of attributes. */
  private static final class Choice {
    /** Those that want the op. Another walk, or a rule that drops out, makes a new array. */
    Visitor[] among = {};

    Visitor[] chosen = {};
  }

  private record Ending(RuleInfo rule, Runnable action) {}

  private static final AttrsKey<Choice> CHOICE = AttrsKey.besidesAnnotations();

  private final Graph graph;
  private final List<Visitor> visitors = new ArrayList<>();
  private final List<Ending> endings = new ArrayList<>();
  private final Set<RuleInfo> failed = new HashSet<>();
  private final BiConsumer<RuleInfo, GraphException> onFault;
  private final Visitor[] @Nullable [] byOp;

  /** A rule that throws is handed to {@code onFault} and drops out. The others go on. */
  public NodeWalk(Graph graph, BiConsumer<RuleInfo, GraphException> onFault) {
    this.graph = graph;
    this.onFault = onFault;
    this.byOp = new Visitor[graph.ops().size()][];
  }

  void add(
      RuleInfo rule,
      Predicate<Op> wantsOp,
      @Nullable Predicate<Site> wantsAttrs,
      Consumer<Site> action) {
    visitors.add(new Visitor(rule, wantsOp, wantsAttrs, action));
  }

  void addEnding(RuleInfo rule, Runnable action) {
    endings.add(new Ending(rule, action));
  }

  /** Call once, when every rule has said what it wants. */
  public void run() {
    for (Body body : graph.bodies()) {
      for (int node : body.nodes()) {
        visit(new Site(body, node));
      }
    }
    for (Ending ending : endings) {
      try {
        if (!hasFailed(ending.rule)) {
          ending.action.run();
        }
      } catch (GraphException fault) {
        fail(ending.rule, fault);
      }
    }
  }

  private void visit(Site site) {
    for (Visitor visitor : visitorsOf(site)) {
      try {
        visitor.action.accept(site);
      } catch (GraphException fault) {
        fail(visitor.rule, fault);
      }
    }
  }

  private Visitor[] visitorsOf(Site site) {
    int op = site.body().opId(site.node());
    Visitor[] ofOp = byOp[op];
    if (ofOp == null) {
      ofOp = wantingOp(site.body().op(site.node()));
      byOp[op] = ofOp;
    }
    Choice choice = site.attrs().remember(CHOICE, attrs -> new Choice());
    if (choice.among != ofOp) {
      choice.chosen = wantingAttrs(ofOp, site);
      choice.among = ofOp;
    }
    return choice.chosen;
  }

  private Visitor[] wantingOp(Op op) {
    List<Visitor> wanting = new ArrayList<>(visitors.size());
    for (Visitor visitor : visitors) {
      if (visitor.wantsOp.test(op) && !hasFailed(visitor.rule)) {
        wanting.add(visitor);
      }
    }
    return wanting.toArray(new Visitor[0]);
  }

  private Visitor[] wantingAttrs(Visitor[] among, Site site) {
    Visitor[] wanting = new Visitor[among.length];
    int count = 0;
    for (Visitor visitor : among) {
      try {
        if (visitor.wantsAttrs == null || visitor.wantsAttrs.test(site)) {
          wanting[count++] = visitor;
        }
      } catch (GraphException fault) {
        fail(visitor.rule, fault);
      }
    }
    return Arrays.copyOf(wanting, count);
  }

  private boolean hasFailed(RuleInfo rule) {
    return !failed.isEmpty() && failed.contains(rule);
  }

  private void fail(RuleInfo rule, GraphException fault) {
    Deadline.check(); // out of time, no other rule can finish either
    failed.add(rule);
    Arrays.fill(byOp, null);
    onFault.accept(rule, fault);
  }
}
