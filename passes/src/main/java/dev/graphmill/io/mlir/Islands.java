package dev.graphmill.io.mlir;

import dev.graphmill.options.Option;
import dev.graphmill.schemas.Labelled;

/** How many ops an island of the written text holds. */
public enum Islands implements Labelled {
  SINGLE,
  MERGED;

  public static final Option<Islands> OPTION =
      Option.choice(
          "mlir.islands",
          Islands.class,
          "How MLIR text is written: `single` has one op in each island, and `merged` has few islands.");
}
