package dev.graphmill.schemas;

import static dev.graphmill.schemas.Column.big;
import static dev.graphmill.schemas.Column.flag;
import static dev.graphmill.schemas.Column.integer;
import static dev.graphmill.schemas.Column.text;

import java.util.List;

/** The tables behind audits, duplicates and drift. */
public final class AuditTables {
  public static final Table FINDINGS =
      Table.perGraph(
          "findings",
          "What the audit rules found. A finding about many like nodes names the first.",
          text("rule", "The rule's id."),
          text("severity", "`error`, `warning` or `info`."),
          Table.FUNCTION,
          text("node", "The node; null for a finding about the whole graph.").orNull(),
          text("op", "Its op.").orNull(),
          text("message", "What was found."),
          text("remedy", "What to do about it."),
          flag("reachable", "Whether the outputs, or the initializers, depend on the node.")
              .orNull());

  public static final Table STRUCTURES =
      Table.perGraph(
          "structures",
          "Hashes that find copies of a graph, however it is named, ordered or stored.",
          text(
                  "structure_hash",
                  "Of ops, attributes and edges; not of names, node order, devices or weights. Null for a graph with an invalid cycle.")
              .orNull(),
          text(
              "weights_hash",
              "Of the constants' values and the checksums of a SavedModel's variables."));

  public static final Table WEIGHTS =
      Table.perGraph(
          "weights",
          "One row per graph, kind of storage and element type.",
          text("storage", "`const`, or `variable` for a SavedModel's checkpoint."),
          text("dtype", "The element type, such as `float32`."),
          big("tensors", "How many tensors."),
          big("elements", "Their elements together."),
          big("bytes", "Their size in memory."),
          text("largest", "The name of the largest."),
          big("largest_bytes", "Its size."));

  public static final Table OPS =
      new Table(
          "ops",
          "One row per op that TensorFlow registers, to join on `op`. The same in every run of a release.",
          List.of(
              text("op", "The op's name."),
              text(
                  "category",
                  "Such as `math`, `network`, `control-flow`, `input-pipeline` or `training`."),
              flag("stateful", "TensorFlow's own flag."),
              flag("pure", "Whether Graphmill may fold or merge it."),
              integer("deprecated_in", "The GraphDef version from which TensorFlow refuses it.")
                  .orNull(),
              text(
                      "host_effect",
                      "What it can do to the host, such as `read_file`, joined by commas.")
                  .orNull(),
              text("quantization", "How it relates to quantized data, if it does.").orNull(),
              text("tflite", "`yes`, `extra` (needs Flex) or `no`."),
              text("tfjs", "`yes`, `extra` (needs another package) or `no`."),
              text("onnx", "`yes`, `extra` (needs another domain) or `no`.")));

  private AuditTables() {}
}
