package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import java.util.regex.Pattern;

/** Names that TensorFlow's importer refuses. */
final class IllegalNameRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "illegal-name",
          Severity.ERROR,
          "A node's name has a character that TensorFlow refuses, or is used twice.",
          "Run the pass legalize-names; for a duplicate, export the graph again.");

  private static final Pattern LEGAL = Pattern.compile("[A-Za-z0-9.][A-Za-z0-9_./>-]*");
  private static final Pattern LEGAL_OR_INTERNAL =
      Pattern.compile("[A-Za-z0-9._][A-Za-z0-9_./>-]*");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    audit.forEachNode(
        site -> {
          String name = site.body().name(site.node());
          // A session lets a function use the names that TensorFlow keeps for itself.
          boolean mayBeInternal = site.body().function() != null && !audit.importsEveryFunction();
          if (site.body().find(name) != site.node()) {
            // Even a function that nothing calls is indexed by name.
            audit.report(site, "An earlier node has the same name");
          } else if (!(mayBeInternal ? LEGAL_OR_INTERNAL : LEGAL).matcher(name).matches()) {
            audit.reportLoadFault(site, "The name has a character that is not allowed there");
          }
        });
  }
}
