package dev.graphmill.query;

import dev.graphmill.schemas.UsageException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * A ready-made query, kept as a {@code .sql} resource. Its first comment line is the question that
 * it answers, and a line {@code -- :name = value} gives a parameter and its default.
 */
public record NamedQuery(String name, String question, Map<String, String> defaults, String sql) {
  private static final Pattern PARAMETER =
      Pattern.compile("^-- :(\\w+) = (.*)$", Pattern.MULTILINE);

  private static final List<String> NAMES =
      List.of(
          "top-ops",
          "who-uses",
          "errors",
          "changes",
          "loop-heavy",
          "xla-blockers",
          "savings-by-pass",
          "savings-by-model",
          "fleet-savings",
          "findings",
          "verdicts",
          "wont-load",
          "wont-serve",
          "host-effects",
          "target-blockers",
          "training-leftovers",
          "duplicates",
          "shared-backbones",
          "dedup-savings",
          "largest-weights");

  public static List<NamedQuery> all() {
    return NAMES.stream().map(NamedQuery::named).toList();
  }

  public static NamedQuery named(String name) {
    if (!NAMES.contains(name)) {
      throw new UsageException(
          "There is no named query '"
              + name
              + "'. The names are "
              + String.join(", ", NAMES)
              + ".");
    }
    String text = Resources.text(NamedQuery.class, name + ".sql");
    Map<String, String> defaults = new TreeMap<>();
    PARAMETER
        .matcher(text)
        .results()
        .forEach(found -> defaults.put(found.group(1), found.group(2)));
    String question = text.lines().findFirst().orElseThrow().substring("-- ".length());
    return new NamedQuery(name, question, defaults, text.replaceFirst("\\A(--.*\n)+", ""));
  }

  /** The defaults, overridden by the given values. */
  public Map<String, String> bind(Map<String, String> given) {
    for (String parameter : given.keySet()) {
      if (!defaults.containsKey(parameter)) {
        throw new UsageException(
            "The query "
                + name
                + " has no parameter '"
                + parameter
                + "'. It has "
                + (defaults.isEmpty() ? "none" : defaults.keySet())
                + ".");
      }
    }
    Map<String, String> bound = new TreeMap<>(defaults);
    bound.putAll(given);
    return bound;
  }
}
