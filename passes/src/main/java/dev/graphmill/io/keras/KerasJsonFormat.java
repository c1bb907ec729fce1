package dev.graphmill.io.keras;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonObject;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.TextProtos;
import dev.graphmill.io.Weight;
import dev.graphmill.io.layered.LayeredFormat;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.tfjs.TfjsWeights;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.TensorDigest;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A Keras config without weights: what {@code to_json} writes, or a TF.js layers model. */
public final class KerasJsonFormat implements LayeredFormat {
  /** Either kind of quote counts, so that a config which is no valid JSON is still seen. */
  private static final Pattern KEY =
      Pattern.compile(
          "[\"'](class_name|modelTopology|layers-model|keras_version)[\"']|\"module\": \"keras");

  /** A file of labels may have the key class_name too, but has no config beside it. */
  private static final Pattern SECOND_KEY =
      Pattern.compile("[\"'](config|modelTopology|layers-model|keras_version)[\"']");

  @Override
  public boolean recognises(FileHead head) {
    String text = head.isText() ? head.opening() : "";
    // A Keras loader looks for these two names, so padding at the start must not hide them.
    boolean named =
        head.fileName().equals(KerasZipFormat.CONFIG) || head.fileName().equals("model.json");
    return text == null
        ? named
        : named
            ? text.startsWith("{") || KEY.matcher(text).find()
            : text.startsWith("{")
                && head.fileName().endsWith(".json")
                && KEY.matcher(text).find()
                && SECOND_KEY.matcher(text).find();
  }

  @Override
  public boolean isPromisedBy(String fileName) {
    return false;
  }

  @Override
  public @Nullable LayeredModel read(Span file, ModelSource source) throws IOException {
    if (source.path().endsWith("/" + KerasZipFormat.CONFIG)
        && (source.folder().size(Hdf5Format.UNZIPPED_WEIGHTS) != ModelFolder.ABSENT
            || !ShardedWeightsFormat.shardsListedBy(source.folder(), KerasZipFormat.SHARDS)
                .isEmpty())) {
      return null; // It is read with its weights.
    }
    if (!KEY.matcher(TextProtos.decode(file)).find()
        || !(KerasConfig.parse(file) instanceof JsonObject root)) {
      return null;
    }
    JsonObject outer = root.get("modelTopology") instanceof JsonObject topology ? topology : root;
    JsonObject config = outer.get("model_config") instanceof JsonObject inner ? inner : outer;
    if (!config.has("class_name") || !config.has("config")) {
      return null;
    }
    LayeredModel model =
        new LayeredModel(root.has("modelTopology") ? "tfjs-layers" : "keras-config");
    KerasConfig.read(outer, model);
    model.kerasVersion = KerasConfig.versionIn(outer);
    addTfjsWeights(new TfjsWeights(root, source.folder()), model);
    if (source.path().endsWith("/" + KerasZipFormat.CONFIG)
        && isUnzippedWithoutWeights(source.folder())) {
      model.note(
          LayeredModel.Concern.NO_WEIGHTS,
          null,
          "The folder has no " + Hdf5Format.UNZIPPED_WEIGHTS);
    }
    return model;
  }

  private static void addTfjsWeights(TfjsWeights stored, LayeredModel model) {
    stored.faults().forEach(fault -> model.note(LayeredModel.Concern.NO_WEIGHTS, null, fault));
    model.companionBytes += stored.shardBytes();
    stored
        .values()
        .forEach(
            (name, value) ->
                model.weights.add(
                    new Weight(
                        Weight.scopeOf(name),
                        name,
                        name,
                        requireNonNull(Types.name(value.dtype())),
                        value.shape(),
                        value.byteSize(),
                        false,
                        Weight.Values.of(value, TensorDigest.of(value)))));
  }

  /** Keras's own metadata tells a saved model from a config that someone keeps alone. */
  private static boolean isUnzippedWithoutWeights(ModelFolder folder) throws IOException {
    long size = folder.size(KerasZipFormat.METADATA);
    if (size == ModelFolder.ABSENT
        || !folder
            .files(name -> name.startsWith("model") && name.contains(".weights."), name -> false)
            .isEmpty()) {
      return false;
    }
    byte[] start =
        folder.read(KerasZipFormat.METADATA, 0, (int) Math.min(size, FileHead.FIRST_BYTES));
    return new String(start, StandardCharsets.ISO_8859_1)
        .matches("(?s)\\{\"keras_version\": \"[^\"]*\", \"date_saved\": \"[^\"]*\"}\\s*");
  }
}
