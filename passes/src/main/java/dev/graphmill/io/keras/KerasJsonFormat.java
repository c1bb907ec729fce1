package dev.graphmill.io.keras;

import com.google.gson.JsonObject;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.TextProtos;
import dev.graphmill.io.layered.LayeredFormat;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A Keras config without weights: what {@code to_json} writes, or a TF.js layers model. */
public final class KerasJsonFormat implements LayeredFormat {
  private static final Pattern KEY =
      Pattern.compile("\"(class_name|modelTopology|layers-model|keras_version)\"");

  @Override
  public boolean recognises(FileHead head) {
    String text = head.isText() ? head.opening() : "";
    // A Keras loader looks for these two names, so padding at the start must not hide them.
    boolean named =
        head.fileName().equals(KerasZipFormat.CONFIG) || head.fileName().equals("model.json");
    return text == null
        ? named
        : text.startsWith("{")
            && (named || (head.fileName().endsWith(".json") && KEY.matcher(text).find()));
  }

  @Override
  public boolean isPromisedBy(String fileName) {
    return false;
  }

  @Override
  public @Nullable LayeredModel read(Span file, ModelSource source) throws IOException {
    if (source.path().endsWith("/" + KerasZipFormat.CONFIG)
        && source.folder().size(Hdf5Format.UNZIPPED_WEIGHTS) != ModelFolder.ABSENT) {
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
    return model;
  }
}
