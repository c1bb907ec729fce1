package dev.graphmill.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.engine.MillPlan;
import dev.graphmill.io.ModelSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SavedModel;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;
import org.tensorflow.proto.TensorShapeProto;

/**
 * SavedModels of graphs in {@link GraphText}, whose signature feeds {@code x} and fetches {@code
 * y}.
 */
public final class SavedModels {
  private SavedModels() {}

  public static MetaGraphDef.Builder of(String graph) {
    MetaGraphDef.Builder meta = MetaGraphDef.newBuilder().setGraphDef(GraphText.parse(graph));
    meta.getMetaInfoDefBuilder().addTags("serve");
    return meta.putSignatureDef("serving_default", signature("x", "x:0", "y", "y:0"));
  }

  public static SignatureDef signature(
      String inputKey, String input, String outputKey, String output) {
    return SignatureDef.newBuilder()
        .putInputs(
            inputKey,
            TensorInfo.newBuilder()
                .setName(input)
                .setTensorShape(TensorShapeProto.newBuilder().setUnknownRank(true))
                .build())
        .putOutputs(outputKey, TensorInfo.newBuilder().setName(output).build())
        .build();
  }

  public static MetaGraphDef.Builder listing(
      MetaGraphDef.Builder meta, String collection, String... nodes) {
    CollectionDef.NodeList list =
        CollectionDef.NodeList.newBuilder().addAllValue(List.of(nodes)).build();
    return meta.putCollectionDef(collection, CollectionDef.newBuilder().setNodeList(list).build());
  }

  public static ModelSource write(Path folder, MetaGraphDef.Builder... graphs) throws IOException {
    SavedModel.Builder model = SavedModel.newBuilder().setSavedModelSchemaVersion(1);
    Stream.of(graphs).forEach(model::addMetaGraphs);
    return ModelSource.of(
        Files.write(folder.resolve("saved_model.pb"), model.build().toByteArray()));
  }

  public static Collected auditForServer(ModelSource source) throws IOException {
    return Collected.from(
        MillPlan.parse(
            List.of("findings", "models"),
            null,
            Map.of("audit.target", "serving"),
            List.of(),
            false),
        source);
  }

  /** The findings of one rule, as "severity message". */
  public static List<String> findings(Collected rows, String rule) {
    assertThat(rows.rows("errors")).isEmpty();
    return rows.rows("findings").stream()
        .filter(row -> row.get("rule").equals(rule))
        .map(row -> row.get("severity") + " " + row.get("message"))
        .toList();
  }
}
