package dev.graphmill.audit;

import java.util.Locale;

/** How much a finding matters, gravest first. */
public enum Severity {
  ERROR,
  WARNING,
  INFO;

  /** As the {@code severity} column spells it. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
