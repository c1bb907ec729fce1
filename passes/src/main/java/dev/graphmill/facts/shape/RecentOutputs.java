package dev.graphmill.facts.shape;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What followed from the inputs of the latest nodes that have one op and equal attributes. */
final class RecentOutputs {
  private static final int SLOTS = 8;

  private final Fact[] @Nullable [] inputs = new Fact[SLOTS][];
  private final Fact[] @Nullable [] outputs = new Fact[SLOTS][];

  /** Null if no recent node had these inputs. The array is shared: do not change it. */
  Fact @Nullable [] get(Fact[] given) {
    int slot = slotOf(given);
    return Arrays.equals(inputs[slot], given) ? outputs[slot] : null;
  }

  void put(Fact[] given, Fact[] concluded) {
    int slot = slotOf(given);
    inputs[slot] = given;
    outputs[slot] = concluded;
  }

  private static int slotOf(Fact[] given) {
    int hash = 0;
    for (Fact input : given) {
      hash = 31 * hash + input.shape().hashCode();
    }
    return (hash ^ hash >>> 3 ^ hash >>> 6 ^ hash >>> 9) & (SLOTS - 1);
  }
}
