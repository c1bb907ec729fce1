package dev.graphmill.io.keras;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.graphmill.io.layered.LayeredModel.Port;
import dev.graphmill.io.layered.LayeredModel.Wiring;
import dev.graphmill.limits.Limits;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads which layers a Keras layer is called on. */
final class KerasWiring {
  private KerasWiring() {}

  /** {@code previous} is the name of the layer before it in a Sequential model, if there is one. */
  static Wiring of(JsonObject layer, JsonElement config, @Nullable String previous) {
    Set<String> sources = new LinkedHashSet<>();
    if (previous != null) {
      sources.add(previous);
    } else if (layer.has("inbound_nodes")) {
      collect(layer.get("inbound_nodes"), sources, 0);
    }
    Map<String, String> settings = new LinkedHashMap<>();
    if (config instanceof JsonObject fields) {
      fields
          .asMap()
          .forEach(
              (key, value) -> {
                if (value.isJsonPrimitive()
                    || (value instanceof JsonArray items
                        && items.asList().stream().allMatch(KerasWiring::isPlain))) {
                  settings.put(
                      key, value.isJsonPrimitive() ? value.getAsString() : value.toString());
                }
              });
    }
    return new Wiring(
        sources.stream().map(KerasWiring::port).toList(),
        List.of(port(KerasConfig.text(config, "name"))),
        settings);
  }

  private static boolean isPlain(JsonElement item) {
    return item.isJsonNull() || (item instanceof JsonPrimitive value && value.isNumber());
  }

  private static Port port(String layer) {
    return new Port(layer, layer, "");
  }

  /** Keras 2 and 3 both write a tensor as its layer's name and two numbers, at some depth. */
  private static void collect(JsonElement element, Set<String> sources, int depth) {
    if (depth > Limits.NESTING) {
      throw Limits.tooDeep();
    }
    if (element instanceof JsonObject object) {
      object.asMap().values().forEach(value -> collect(value, sources, depth + 1));
    } else if (element instanceof JsonArray items) {
      if (items.size() >= 3
          && items.get(0) instanceof JsonPrimitive name
          && name.isString()
          && isIndex(items.get(1))
          && isIndex(items.get(2))) {
        sources.add(name.getAsString());
      }
      items.forEach(item -> collect(item, sources, depth + 1));
    }
  }

  private static boolean isIndex(JsonElement item) {
    return item instanceof JsonPrimitive value && value.isNumber() && value.getAsDouble() >= 0;
  }
}
