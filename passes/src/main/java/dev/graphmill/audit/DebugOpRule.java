package dev.graphmill.audit;

/** Leftovers of debugging. */
final class DebugOpRule implements Rule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "debug-op",
          Severity.INFO,
          "An op that prints, asserts or checks numbers.",
          "Run `optimize --passes inference`.");

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit) {
    audit.reportGrouped(
        site ->
            OpCategories.of(site.body().op(site.node())).equals("debug")
                ? site.op() + " only serves debugging"
                : null);
  }
}
