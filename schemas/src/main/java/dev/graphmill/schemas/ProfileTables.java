package dev.graphmill.schemas;

import static dev.graphmill.schemas.Column.big;
import static dev.graphmill.schemas.Column.flag;
import static dev.graphmill.schemas.Column.text;

/** The tables on what a model is made of, and what it costs to run. */
public final class ProfileTables {
  public static final Table COMPOSITES =
      Table.perGraph(
          "composites",
          "One row per function that declares a known operation, which a converter may fuse.",
          text("function", "The function."),
          text(
              "kind",
              "`lstm-cell`, `layer-norm-lstm-cell`, `keras-lstm`, `max-unpooling`, `embedding` or `other`."),
          flag("well_formed", "Whether it has the form that its kind needs; null for `other`.")
              .orNull(),
          text("marker", "Its `_implements` or `api_implements`."),
          text("fault", "What is wrong with the form.").orNull());

  public static final Table COSTS =
      Table.perGraph(
          "costs",
          "One row per node, with estimates of its work.",
          Table.FUNCTION,
          text("node", "The node."),
          big("cost", "Elements touched, as TensorFlow's TFRT runtime reckons them."),
          text("op", "Its op."),
          big(
                  "parameters",
                  "The elements of a variable, or of a float or 8-bit constant that is no scalar.")
              .orNull(),
          big(
                  "multiply_adds",
                  "For a product or convolution of known shape. An unknown batch size counts as 1.")
              .orNull());

  private ProfileTables() {}
}
