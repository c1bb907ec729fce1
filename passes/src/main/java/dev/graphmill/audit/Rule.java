package dev.graphmill.audit;

/** One check of an audit. One instance serves all graphs and threads, so it keeps no state. */
public interface Rule {
  RuleInfo info();

  /** The graph is not verified: it may have dangling inputs, cycles and missing attributes. */
  void check(Audit audit);
}
