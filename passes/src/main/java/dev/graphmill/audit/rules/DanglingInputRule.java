package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Ports;
import dev.graphmill.graph.Site;
import dev.graphmill.graph.Verifier;
import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.schemas.GraphException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Inputs, colocation constraints and function references that name something the graph lacks. */
final class DanglingInputRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "dangling-input",
          Severity.ERROR,
          "A node refers to a node, output or function that does not exist, or has the "
              + "wrong number of inputs.",
          "Export the graph again, including the missing nodes and functions.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    audit.onNodes(Audit.ANY_OP, site -> checkNamesInAttrs(audit, site));
    for (Body body : audit.graph().bodies()) {
      if (!hasSoundInputs(body)) {
        Arrays.stream(body.nodes()).forEach(node -> checkInputs(audit, new Site(body, node)));
      }
    }
    for (GraphFunction function : audit.graph().functions()) {
      for (int result : function.body().results()) {
        String fault = faultOfInput(function.body(), result, 0);
        if (fault != null) {
          audit.reportLoadFault(new Site(function.body(), result), "The result " + fault);
        }
      }
    }
  }

  /** The verifier's answer is kept, and other tables need it too. */
  private static boolean hasSoundInputs(Body body) {
    try {
      Verifier.verify(body);
      return body.firstWithMisorderedInputs() == Body.NONE && !body.readsOutputsByName();
    } catch (GraphException fault) {
      Deadline.check();
      return false;
    }
  }

  /** In a function, a reference that names no output of its op is kept as text. */
  private static @Nullable String faultOfInput(Body body, int node, int slot) {
    int producer = body.inputNode(node, slot);
    int port = body.inputPort(node, slot);
    boolean byName = port != Body.CONTROL && !Ports.isIndex(port) && body.isNode(producer);
    OpSignature signature = byName ? body.op(producer).signature() : null;
    if (signature != null && signature.hasFixedOutputs()) {
      return "reads an output that \"" + body.name(producer) + "\" does not have";
    }
    return Verifier.faultOfInput(body, node, slot);
  }

  private static void report(Audit audit, Site site, @Nullable String fault) {
    if (fault != null) {
      audit.reportLoadFault(site, "The node " + fault);
    }
  }

  private static void report(Audit audit, Site site, @Nullable String fault, boolean isHarmless) {
    if (isHarmless) {
      audit.report(Severity.INFO, site, "The node " + fault);
    } else {
      report(audit, site, fault);
    }
  }

  private static void checkInputs(Audit audit, Site site) {
    Body body = site.body();
    int node = site.node();
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      report(audit, site, faultOfInput(body, node, slot));
    }
    if (node == body.firstWithMisorderedInputs()) {
      report(audit, site, "has a control input before a data input");
    }
    // TF.js counts the inputs of a fused op by other attributes than TensorFlow does.
    boolean fusedForTfjs =
        audit.subject().file().shards() != null && site.op().startsWith("_Fused");
    if (body.isRewritable() && !fusedForTfjs) {
      String fault = Verifier.faultOfInputCount(body, node);
      // A server misses an input of a top-level node only when it makes the node's kernel.
      boolean isOverlooked =
          fault != null
              && audit.isForServer()
              && body.function() == null
              && body.dataInputCount(node) < Ports.expectedInputs(body, node)
              && !audit.usage().runsOnServer(site);
      report(audit, site, fault, isOverlooked);
    }
  }

  private static void checkNamesInAttrs(Audit audit, Site site) {
    Attrs attrs = site.attrs();
    if (!attrs.hasAnnotations() && !attrs.namesFunctions()) {
      return;
    }
    Body body = site.body();
    for (String name : body.function() == null ? attrs.colocatedWith() : List.<String>of()) {
      if (body.find(name) == Body.NONE) {
        // To a server, that is only the name of a group.
        report(
            audit,
            site,
            "is colocated with \"" + name + "\", which is not in the graph",
            audit.isForServer());
      }
    }
    for (String name : attrs.functionNames()) {
      if (!name.isEmpty()
          && body.graph().function(name) == null
          && OpCatalogue.named(name) == null) {
        report(audit, site, "calls \"" + name + "\", which is not in the library");
      }
    }
  }
}
