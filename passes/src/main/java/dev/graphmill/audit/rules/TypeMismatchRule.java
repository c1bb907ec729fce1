package dev.graphmill.audit.rules;

import static java.util.Objects.requireNonNull;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Ports;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.Types;
import org.tensorflow.proto.DataType;

/** Edges whose two ends disagree on the type. */
final class TypeMismatchRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "type-mismatch",
          Severity.ERROR,
          "An input's dtype differs from the one that the node expects.",
          "Export the graph again.");

  private static final AttrsKey<DataType[]> INPUT_TYPES = AttrsKey.besidesAnnotations();

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    audit.onNodes(
        op -> op.signature() != null && requireNonNull(op.signature()).fixedInputCount() != 0,
        site -> {
          Body body = site.body();
          if (body.isRewritable()
              && Ports.expectedInputs(body, site.node()) == body.dataInputCount(site.node())) {
            checkInputs(audit, site);
          }
        });
  }

  private static void checkInputs(Audit audit, Site site) {
    Body body = site.body();
    DataType[] types = site.attrs().remember(INPUT_TYPES, Ports::inputTypes);
    for (int slot = 0; slot < types.length; slot++) {
      DataType wanted = types[slot];
      DataType given =
          body.outputType(body.inputNode(site.node(), slot), body.inputPort(site.node(), slot));
      if (wanted != given
          && Types.isKnown(wanted)
          && Types.isKnown(given)
          && wanted != Types.base(given)) {
        audit.reportLoadFault(
            site,
            "Input "
                + slot
                + " is "
                + Types.name(given)
                + ", but "
                + site.op()
                + " takes "
                + Types.name(wanted));
      }
    }
  }
}
