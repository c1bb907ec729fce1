package dev.graphmill.io.keras;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.layered.LayeredModel.Concern;
import dev.graphmill.io.layered.LayeredModel.Layer;
import io.jhdf.api.Attribute;
import io.jhdf.api.Group;
import io.jhdf.api.Node;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Notes the weights that a Keras model's own config or lists promise, and that are not there. */
final class LostWeights {
  private static final Pattern ONE_KERNEL =
      Pattern.compile("Dense|EinsumDense|Embedding|(Depthwise)?Conv[123]D(Transpose)?");
  private static final Pattern TWO_OR_MORE =
      Pattern.compile(
          "SeparableConv[12]D|SimpleRNN|GRU|LSTM|ConvLSTM[123]D|Bidirectional|BatchNormalization|MultiHeadAttention");

  private LostWeights() {}

  /** The fewest weights that a built layer of Keras's own has; 0 if that is not known. */
  static int fewestOf(String type, JsonElement config) {
    int kernels =
        TWO_OR_MORE.matcher(type).matches() ? 2 : ONE_KERNEL.matcher(type).matches() ? 1 : 0;
    if (kernels == 0) {
      return 0;
    }
    return kernels
        + (int)
            Stream.of("use_bias", "center", "scale")
                .filter(key -> KerasConfig.text(config, key).equals("true"))
                .count();
  }

  /** Holds the layers of a config against the weights that were read: by name, or else in sum. */
  static void ofLayers(LayeredModel model) {
    if (!model.hasAllWeights
        || model.notes.stream().anyMatch(note -> note.concern() == Concern.NO_WEIGHTS)) {
      return;
    }
    Map<String, Integer> found = new HashMap<>();
    model.weights.forEach(
        weight ->
            Stream.of(weight.layer().split("/"))
                .distinct()
                .forEach(name -> found.merge(name, 1, Integer::sum)));
    Map<String, Integer> needed = new HashMap<>(); // by name, since inner models may share a layer
    model.fewestWeights.forEach(
        (layer, fewest) -> {
          needed.merge(layer.name(), fewest, Math::min);
          int count = found.getOrDefault(layer.name(), 0);
          if (model.namesLayers && count < fewest) {
            note(
                model,
                layer,
                "The layer has at least " + fewest + " weights, and the file holds " + count);
          }
        });
    int total = needed.values().stream().mapToInt(Integer::intValue).sum();
    if (!model.namesLayers && model.weights.size() < total) {
      note(
          model,
          null,
          "The layers have at least "
              + total
              + " weights, and the file holds "
              + model.weights.size());
    }
  }

  /** In the older layout, a group lists its layers or its weights, and the loader opens each. */
  static void ofLists(Group group, LayeredModel model) {
    for (Attribute list : group.getAttributes().values()) {
      // A long list is cut into numbered parts.
      if (list.getName().matches("(layer|weight)_names\\d*")
          && !list.isEmpty()
          && list.getData() instanceof String[] names) {
        for (String name : names) {
          // jHDF may garble a name that is not ASCII, so it could not be found.
          if (US_ASCII.newEncoder().canEncode(name) && !holds(group, name)) {
            note(
                model, null, "The file lists " + group.getPath() + name + ", and does not hold it");
          }
        }
      }
    }
  }

  /** A link counts as there, and is not followed. */
  private static boolean holds(Group group, String path) {
    Node node = group;
    for (String step : path.split("/")) {
      if (node.isLink() || step.isEmpty()) {
        continue;
      }
      node = node instanceof Group folder ? folder.getChildren().get(step) : null;
      if (node == null) {
        return false;
      }
    }
    return true;
  }

  static void ofShards(JsonElement index, Set<String> entries, LayeredModel model) {
    shardsIn(index).stream()
        .filter(file -> !entries.contains(file))
        .forEach(file -> noteShard(model, file));
  }

  /** The {@code weight_map} of a sharded model gives one file, or several, for each layer. */
  static Set<String> shardsIn(JsonElement index) {
    Set<String> shards = new TreeSet<>();
    if (index instanceof JsonObject fields && fields.get("weight_map") instanceof JsonObject map) {
      map.asMap().values().forEach(files -> shards.addAll(textsIn(files)));
    }
    return shards;
  }

  private static List<String> textsIn(@Nullable JsonElement oneOrMany) {
    return (oneOrMany instanceof JsonArray many
            ? many.asList().stream()
            : Stream.ofNullable(oneOrMany))
        .filter(JsonPrimitive.class::isInstance)
        .map(JsonElement::getAsString)
        .toList();
  }

  static void noteShard(LayeredModel model, String file) {
    note(model, null, "The shard " + file + " is not there");
  }

  private static void note(LayeredModel model, @Nullable Layer layer, String message) {
    model.note(Concern.NO_WEIGHTS, layer, message);
  }
}
