package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.graph.Body;
import dev.graphmill.wire.Span;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Names that TensorFlow's importer refuses. */
final class IllegalNameRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "illegal-name",
          Severity.ERROR,
          "A node name contains a character that TensorFlow rejects, or is used twice.",
          "Run the `legalize-names` pass. If a name is used twice, export the graph again.");

  private static final boolean[] LEGAL = new boolean[256];

  static {
    Pattern legal = Pattern.compile("[A-Za-z0-9_./>-]");
    IntStream.range(0, LEGAL.length)
        .forEach(letter -> LEGAL[letter] = legal.matcher(Character.toString(letter)).matches());
  }

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    audit.onNodes(
        Audit.ANY_OP,
        site -> {
          Body body = site.body();
          // A session lets a function use the names that TensorFlow keeps for itself, and its
          // compiler's dumps have them too.
          boolean mayBeInternal =
              audit.subject().model().mlir() != null
                  || (body.function() != null && !audit.importsEveryFunction());
          if (body.hasDuplicateNames() && body.find(body.name(site.node())) != site.node()) {
            // Python indexes by name even a function that nothing calls.
            boolean isSeen = !audit.isForServer() || audit.isChecked(body);
            audit.report(
                isSeen ? Severity.ERROR : Severity.INFO, site, "An earlier node has the same name");
          } else if (!isLegal(body.nameBytes(site.node()), mayBeInternal)) {
            audit.reportLoadFault(site, "The name has a character that is not allowed there");
          }
        });
  }

  private static boolean isLegal(Span name, boolean mayBeInternal) {
    byte[] bytes = name.data();
    boolean legal =
        name.length() > 0 && (mayBeInternal ? "/>-" : "_/>-").indexOf(bytes[name.start()]) < 0;
    for (int at = name.start(); at < name.end(); at++) {
      legal &= LEGAL[bytes[at] & 0xFF];
    }
    return legal;
  }
}
