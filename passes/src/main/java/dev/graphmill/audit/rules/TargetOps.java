package dev.graphmill.audit.rules;

import dev.graphmill.options.Options;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The ops of the runtime that {@code --target} or {@code --op-list} names. Passes bring in no
 * others.
 */
public final class TargetOps {
  /** Every converter takes these, or strips them. */
  private static final Set<String> ALWAYS =
      Set.of(
          "Const", "Identity", "IdentityN", "NoOp", "PartitionedCall", "StatefulPartitionedCall");

  private TargetOps() {}

  /** Null if neither is given. */
  public static @Nullable Predicate<String> chosenIn(Options options) {
    Target target = options.get(Target.OPTION);
    Set<String> listed = options.get(UnknownOpRule.OP_LIST);
    if (target.isNone() && listed.isEmpty()) {
      return null;
    }
    return op ->
        (listed.isEmpty() || listed.contains(op))
            && (target.isNone() || ALWAYS.contains(op) || target.lists(op));
  }
}
