package dev.graphmill.tables.models;

import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.schemas.Doc;
import dev.graphmill.schemas.GraphId;
import dev.graphmill.schemas.Table;
import dev.graphmill.tables.Analysis;
import dev.graphmill.tables.LayeredSubject;
import dev.graphmill.tables.Rows;
import dev.graphmill.tables.Subject;
import java.util.List;

/** The {@code layers} table. */
public final class LayerAnalysis implements Analysis {
  /** A row of {@code layers}. */
  public record LayerRow(
      GraphId graph,
      @Doc("Its place in the model, from 0.") int position,
      @Doc("The inner model or wrapper, or the TFLite subgraph, that holds it.") String parent,
      @Doc("The layer's name, or that of the operator's first output.") String name,
      @Doc("Such as `Dense`, `CONV_2D` or `FlexErf`.") String type) {}

  public static final Table<LayerRow> LAYERS =
      new Table<>(
          "layers",
          "One row per Keras layer, at any depth, and per TFLite operator. A SavedModel has rows if Keras 2 wrote it.",
          LayerRow.class);

  @Override
  public List<Table<?>> tables() {
    return List.of(LAYERS);
  }

  @Override
  public void run(Subject subject, Rows rows) {
    LayeredModel keras = subject.isMainGraph() ? subject.kerasObjects() : null;
    if (keras != null) {
      write(keras, rows);
    }
  }

  @Override
  public void run(LayeredSubject subject, Rows rows) {
    write(subject.model(), rows);
  }

  private static void write(LayeredModel model, Rows rows) {
    int position = 0;
    for (LayeredModel.Layer layer : model.layers) {
      rows.add(
          LAYERS,
          new LayerRow(rows.graph(), position++, layer.parent(), layer.name(), layer.type()));
    }
  }
}
