package dev.graphmill.cli;

/** The values of {@code findings.severity}, gravest first. */
enum Severity {
  ERROR,
  WARNING,
  INFO
}
