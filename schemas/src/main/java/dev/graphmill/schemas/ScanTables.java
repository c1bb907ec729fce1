package dev.graphmill.schemas;

import static dev.graphmill.schemas.Column.big;
import static dev.graphmill.schemas.Column.flag;
import static dev.graphmill.schemas.Column.integer;
import static dev.graphmill.schemas.Column.text;

import java.util.List;

/** The tables that describe a graph as it was read. */
public final class ScanTables {
  public static final Table GRAPHS =
      Table.perGraph(
          "graphs",
          "One row per graph. Always written.",
          text(
              "format",
              "`graphdef-binary`, `graphdef-text`, `metagraph`, `savedmodel`, `tfevents` or"
                  + " `tfjs`."),
          text("sha256", "Hash of the file as stored, in hexadecimal."),
          big("bytes", "Size of the file as stored."),
          new Column("modified", ColumnType.TIMESTAMP, false, "The file's modification time."),
          text("tags", "The meta graph's tags, joined by commas."),
          text("tensorflow_version", "The release that wrote the meta graph.").orNull(),
          integer("producer", "The GraphDef version of the writer; 0 when unset."),
          big("nodes", "Top-level nodes."),
          big("functions", "Functions in the library."),
          big("function_nodes", "Nodes in function bodies. A body counts once."),
          big("data_edges", "Data inputs of top-level nodes."),
          big("control_edges", "Control inputs of top-level nodes."),
          big("const_bytes", "Stored size of the tensors in `Const` nodes, functions included."),
          big("function_data_edges", "Data inputs of nodes in functions."),
          big("function_control_edges", "Control inputs of nodes in functions."),
          text("encoding", "`binary`, `text`, `json` or `tfrecord`."),
          flag("gzip", "Whether the file is compressed."));

  public static final Table OP_COUNTS =
      opCounts("op_counts", "One row per graph and op. Always written.");

  public static final Table SIGNATURES =
      Table.perGraph(
          "signatures",
          "One row per input and output of a meta graph's signatures. Always written.",
          text("signature", "The signature's name."),
          text("direction", "`input` or `output`."),
          text("key", "The name that callers use."),
          text("tensor", "The tensor in the graph; several, joined by commas, when composite."),
          text("dtype", "The element type, such as `float32`.").orNull(),
          text("shape", "Such as `[?,28,28]`; null when the rank is unknown.").orNull());

  public static final Table ERRORS =
      new Table(
          "errors",
          "Each file that looks like a graph and gave none, and each graph that a step failed on."
              + " Always written.",
          List.of(
              Table.PATH,
              integer("graph_index", "The graph's position; null when the whole file failed.")
                  .orNull(),
              text("code", "A stable name for the kind of fault."),
              text("message", "The cause and the remedy.")));

  public static final Table NODES =
      Table.perGraph(
          "nodes",
          "One row per node, functions included.",
          Table.FUNCTION,
          text("node", "The node's name."),
          text("op", "Its op."),
          text("device", "Its requested device; empty when unplaced."),
          integer("outputs", "How many outputs it has; null for an unknown op.").orNull(),
          text("dtype", "The type of output 0.").orNull(),
          text("shape", "The inferred shape of output 0; null when the rank is unknown.").orNull());

  public static final Table EDGES =
      Table.perGraph(
          "edges",
          "One row per input of a node, functions included.",
          Table.FUNCTION,
          text("source", "The producing node, or a function's argument."),
          integer("source_output", "Its output; null for a control edge or an unknown op.")
              .orNull(),
          text("target", "The consuming node."),
          integer("target_input", "Its input; null for a control edge.").orNull(),
          flag("control", "Whether this is a control edge."),
          text("device", "The producer's requested device."),
          text("dtype", "The tensor's type.").orNull(),
          text("shape", "Its inferred shape; null when the rank is unknown.").orNull());

  private ScanTables() {}

  static Table opCounts(String name, String doc) {
    return Table.perGraph(
        name,
        doc,
        text("op", "The op's name, or the function that a node calls by name."),
        big("nodes", "Top-level nodes with this op."),
        big("function_nodes", "Nodes with this op in function bodies."),
        text(
                "quantization",
                "`quantized`, `fake-quant`, `same-scale` or `quantizable`, if the op is any of these.")
            .orNull());
  }
}
