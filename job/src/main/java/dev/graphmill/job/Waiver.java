package dev.graphmill.job;

import dev.graphmill.audit.FindingRow;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Glob;
import dev.graphmill.storage.Member;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Sets aside one rule's findings, or with the rule {@code all} every finding, for some paths.
 *
 * @param op if not empty, only the findings about this op
 */
public record Waiver(String rule, Glob paths, String op, @Nullable String reason)
    implements Serializable {
  public static final String ANY_RULE = "all";

  /** From {@code RULE=GLOB}. */
  public static Waiver parse(String typed) {
    String[] parts = typed.split("=", 2);
    if (parts.length < 2 || parts[1].isEmpty()) {
      throw new UsageException("--waive takes RULE=GLOB, such as 'pinned-device=legacy/**'.");
    }
    return new Waiver(parts[0], new Glob(parts[1]), "", null);
  }

  boolean covers(FindingRow finding, Member member) {
    return (rule.equals(ANY_RULE) || rule.equals(finding.rule()))
        && (op.isEmpty() || op.equals(finding.op()))
        && paths.covers(member.path(), member.relativePath());
  }
}
