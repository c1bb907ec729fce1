package dev.graphmill.io.keras;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonPrimitive;
import dev.graphmill.io.BoundedJson;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.layered.LayeredModel.Concern;
import dev.graphmill.io.layered.LayeredModel.Layer;
import dev.graphmill.limits.Deadline;
import dev.graphmill.limits.Limits;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Walks the JSON that describes a Keras model, for its layers and for all that Keras would import
 * or run. It looks at every object at any depth, since Keras builds objects from nearly any key.
 */
final class KerasConfig {

  private static final Map<String, String> CODE_LAYERS =
      Map.of(
          "Lambda", "runs a Python function that the model brings or names",
          "TorchModuleWrapper", "holds a pickled PyTorch module",
          "TFSMLayer", "loads and runs a SavedModel from a path that the model names");

  private static final Set<String> HOLD_LAYERS =
      Set.of("layers", "layer", "backward_layer", "cell", "cells", "operations");

  private static final Set<String> MODELS = Set.of("Sequential", "Functional", "Model");

  private final LayeredModel model;
  private final Map<String, Integer> names = new HashMap<>();
  private final Map<String, String> lastInSequence = new HashMap<>();

  private KerasConfig(LayeredModel model) {
    this.model = model;
  }

  static JsonElement parse(Span json) {
    try {
      return BoundedJson.parse(json, "Keras config");
    } catch (JsonParseException e) {
      throw LayeredModel.damaged("Keras config", e);
    }
  }

  /** Adds the layers and the concerns of a config to the model. */
  static void read(JsonElement config, LayeredModel model) {
    if (!config.isJsonObject()) {
      throw new GraphException(ErrorCode.CORRUPT, "The Keras config is no JSON object");
    }
    new KerasConfig(model).visit(config, null, false, 0);
  }

  static @Nullable String versionIn(JsonElement object) {
    String version = text(object, "keras_version");
    return version.isEmpty() ? null : version;
  }

  /** The text under a key; empty if there is none. */
  static String text(JsonElement object, String key) {
    return object instanceof JsonObject fields && fields.get(key) instanceof JsonPrimitive value
        ? value.getAsString()
        : "";
  }

  private void visit(JsonElement element, @Nullable Layer around, boolean isLayer, int depth) {
    if (depth > Limits.NESTING) {
      throw Limits.tooDeep();
    }
    if (element instanceof JsonArray items) {
      items.forEach(item -> visit(item, around, isLayer, depth + 1));
    } else if (element instanceof JsonPrimitive value) {
      addToStructure(value.getAsString());
    } else if (element instanceof JsonObject object) {
      Deadline.check();
      if (!text(object, "name").isEmpty()) {
        names.putIfAbsent(text(object, "name"), names.size());
      }
      String type = text(object, "class_name");
      JsonElement config = Objects.requireNonNullElse(object.get("config"), new JsonObject());
      Layer layer = around;
      if (!type.isEmpty() && (isLayer || CODE_LAYERS.containsKey(type))) {
        String parent =
            around == null
                ? ""
                : (around.parent().isEmpty() ? "" : around.parent() + "/") + around.name();
        layer = new Layer(parent, text(config, "name"), type);
        model.layers.add(layer);
        boolean inSequence = around != null && around.type().equals("Sequential");
        model.wiring.put(
            layer,
            KerasWiring.of(
                object, config, inSequence ? lastInSequence.put(parent, layer.name()) : null));
        // A wrapper renames the layer that it holds. In the older layout, every layer is built.
        boolean listed = around == null || MODELS.contains(around.type());
        boolean built = object.has("build_config") || model.format.equals(Hdf5Format.FORMAT);
        String module = text(object, "module");
        if (listed && built && (module.isEmpty() || KerasNames.isOwnModule(module))) {
          model.fewestWeights.put(layer, LostWeights.fewestOf(type, config));
        }
      }
      checkObject(object, type, config, layer);
      checkSettings(object, layer);
      for (Map.Entry<String, JsonElement> field : object.entrySet()) {
        // The first Sequential models had the list of their layers for a config.
        boolean oldList =
            type.equals("Sequential") && field.getKey().equals("config") && config.isJsonArray();
        if (type.equals("Lambda") && field.getKey().equals("config")) {
          // The layer has its note already, so what it holds needs none.
          KerasConfig inner = new KerasConfig(new LayeredModel(model.format));
          inner.visit(config, layer, false, depth + 1);
          model.structure.addAll(inner.model.structure);
          names.putIfAbsent(text(config, "name"), names.size());
        } else if (!field.getKey().equals("shared_object_id")
            || !field.getValue().isJsonPrimitive()) {
          addToStructure(field.getKey());
          visit(
              field.getValue(), layer, oldList || HOLD_LAYERS.contains(field.getKey()), depth + 1);
        }
      }
    }
  }

  /** A name, where it is given or referred to, stands for the order in which it came up. */
  private void addToStructure(String text) {
    // String.hashCode is the same for many short texts, such as "Aa" and "BB".
    CRC32C checksum = new CRC32C();
    checksum.update(text.getBytes(UTF_8));
    model.structure.add(names.getOrDefault(text, (int) checksum.getValue()));
  }

  private void checkObject(
      JsonObject object, String type, JsonElement config, @Nullable Layer layer) {
    if (type.isEmpty()) {
      return;
    }
    boolean isFunction = type.equals("function");
    String name = isFunction ? text(object, "config") : type;
    String module = text(object, "module");
    // Keras 3 files its own activations and losses under "builtins".
    boolean namesNoModule =
        module.isEmpty() || (isFunction && module.equals("builtins") && KerasNames.isOwn(name));
    String function = text(config, "function");
    if (CODE_LAYERS.containsKey(type)) {
      model.note(Concern.CODE, layer, "A " + type + " layer " + CODE_LAYERS.get(type));
    } else if (type.equals("__lambda__")) {
      model.note(Concern.CODE, layer, "The config holds Python bytecode");
    } else if (!namesNoModule && !(KerasNames.isOwnModule(module) && KerasNames.isOwn(name))) {
      model.note(
          Concern.CODE,
          layer,
          "The config names " + module + "." + name + ", which is not among Keras's own layers");
    } else if (!KerasNames.isOwn(name)) {
      noteCustom(name, layer);
    } else if (type.endsWith("OpLambda") && !KerasNames.isPureFunction(function)) {
      model.note(Concern.CODE, layer, "A " + type + " layer calls tf." + function);
    } else if (type.equals("TensorFlowOpLayer")) {
      String op =
          config instanceof JsonObject fields && fields.has("node_def")
              ? text(fields.get("node_def"), "op")
              : "";
      if (!KerasNames.isPureOp(op)) {
        model.note(Concern.CODE, layer, "A TensorFlowOpLayer runs the op \"" + op + "\"");
      }
    }
  }

  /** The settings whose plain text Keras takes for a function, a module or a file. */
  private void checkSettings(JsonObject settings, @Nullable Layer layer) {
    for (String key : List.of("activation", "recurrent_activation")) {
      String activation = text(settings, key);
      if (!activation.isEmpty() && !KerasNames.isOwn(activation)) {
        noteCustom(activation, layer);
      }
    }
    String module = text(settings, "fn_module");
    if (!module.isEmpty() && !KerasNames.isOwnModule(module)) {
      model.note(Concern.CODE, layer, "The config names the module " + module);
    }
    for (String key : List.of("vocabulary", "vocabulary_file")) {
      String vocabulary = text(settings, key);
      if (!vocabulary.isEmpty()) {
        model.note(
            Concern.READS_FILE, layer, "Loading reads a vocabulary from \"" + vocabulary + "\"");
      }
    }
  }

  private void noteCustom(String name, @Nullable Layer layer) {
    model.note(
        Concern.CUSTOM_OBJECT,
        layer,
        "The config names \""
            + name
            + "\", which is not Keras's own, and whose code is not in the model");
  }
}
