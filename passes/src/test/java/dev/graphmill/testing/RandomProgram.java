package dev.graphmill.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Seeded programs in {@link GraphText} that TensorFlow runs deterministically: arithmetic with
 * broadcasting, computed shapes, shared weights, control edges, both kinds of conditional and loop,
 * functions, and a variable whose reads and writes form one chain.
 */
public final class RandomProgram {
  /** A float tensor and its shape when the program runs. */
  record Value(String name, List<Integer> dims) {}

  final Random random;
  final StringBuilder library = new StringBuilder();
  private final List<String> fetches = new ArrayList<>();
  private final String text;
  private int names;

  public RandomProgram(long seed) {
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    RandomBody top = new RandomBody(this, 0, "");
    top.values.add(new Value(top.add("Placeholder", "shape=[?,3]"), List.of(2, 3)));
    top.values.add(new Value(top.add("Placeholder", "shape=[?,4,4,3]"), List.of(2, 4, 4, 3)));
    top.values.add(
        new Value(top.add("Placeholder", "shape=" + pick("*", "[2,2]", "[?,?]")), List.of(2, 2)));
    top.predicate = top.add("Placeholder", "dtype=bool, shape=[]");
    top.declareVariable();
    top.grow(4 + random.nextInt(14));
    for (int count = 0; count < 3; count++) {
      RandomProgram.Value value = top.recent();
      boolean isFed = top.values.indexOf(value) < 3;
      fetches.add(isFed || chance(2) ? top.add("Identity", value.name()) : value.name());
    }
    fetches.add(top.readVariable().name());
    text = library.toString() + top.text;
  }

  public String text() {
    return text;
  }

  public List<String> fetches() {
    return fetches.stream().distinct().toList();
  }

  /** The target that gives the variable its first value. */
  public String initializer() {
    return "init";
  }

  String name() {
    return "n" + names++;
  }

  String pick(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  boolean chance(int oneIn) {
    return random.nextInt(oneIn) == 0;
  }
}
