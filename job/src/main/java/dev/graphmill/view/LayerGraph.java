package dev.graphmill.view;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.io.Weight;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.io.layered.LayeredModel.Layer;
import dev.graphmill.io.layered.LayeredModel.Port;
import dev.graphmill.io.layered.LayeredModel.Wiring;
import dev.graphmill.page.Page;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/**
 * A Keras or TFLite model as a graph: a node for each layer, and for each input of a TFLite
 * subgraph.
 */
final class LayerGraph implements Drawable {
  private static final int LONGEST_SETTING = 1000;

  private final List<NodeDef.Builder> nodes = new ArrayList<>();
  private final List<Drawing.Facts> facts = new ArrayList<>();
  private final Set<String> names = new HashSet<>();
  private final Map<NodeName, String> nameOfLayer = new HashMap<>();

  /** By parent and id, the edge that reads a tensor. */
  private final Map<List<String>, String> tensors = new HashMap<>();

  private final boolean nests;
  private final Graph graph;

  LayerGraph(LayeredModel model) {
    // Most models are one container, whose name would only put a box around everything.
    nests = model.layers.stream().map(Layer::parent).distinct().count() > 1;
    Map<String, List<Weight>> weights =
        model.weights.stream().collect(Collectors.groupingBy(Weight::layer));

    for (Layer layer : model.layers) {
      Wiring wiring = wiringOf(model, layer);
      Map<String, String> settings = new LinkedHashMap<>(wiring.settings());
      weights
          .getOrDefault(layer.name(), List.of())
          .forEach(
              weight -> settings.put(weight.name(), Port.typeOf(weight.dtype(), weight.shape())));
      nameOfLayer.putIfAbsent(
          new NodeName(layer.parent(), layer.name()), add(layer, wiring.outputs(), settings));
    }
    for (int node = 0; node < model.layers.size(); node++) {
      Layer layer = model.layers.get(node);
      for (Port input : wiringOf(model, layer).inputs()) {
        if (!tensors.containsKey(List.of(layer.parent(), input.id()))) {
          add(new Layer(layer.parent(), input.name(), "Input"), List.of(input), Map.of());
        }
        nodes
            .get(node)
            .addInput(Objects.requireNonNull(tensors.get(List.of(layer.parent(), input.id()))));
      }
    }
    graph =
        Graph.of(
            GraphDef.newBuilder()
                .addAllNode(nodes.stream().map(NodeDef.Builder::build).toList())
                .build());
  }

  private static Wiring wiringOf(LayeredModel model, Layer layer) {
    return model.wiring.getOrDefault(layer, new Wiring(List.of(), List.of(), Map.of()));
  }

  /** Returns the node's name, which is free of what an edge would misread. */
  private String add(Layer layer, List<Port> outputs, Map<String, String> settings) {
    String own = layer.name().isEmpty() ? layer.type() : layer.name();
    String wanted =
        ((nests && !layer.parent().isEmpty() ? layer.parent() + "/" : "") + own)
            .replaceAll("[:^]", "_");
    String name = wanted;
    while (!names.add(name)) {
      name += "_" + nodes.size();
    }
    nodes.add(NodeDef.newBuilder().setName(name).setOp("Layer"));
    for (int port = 0; port < outputs.size(); port++) {
      tensors.put(List.of(layer.parent(), outputs.get(port).id()), name + ":" + port);
    }
    facts.add(
        new Drawing.Facts(
            layer.type(),
            false,
            null,
            outputs.stream().map(Port::type).filter(type -> !type.isEmpty()).toList(),
            settings.entrySet().stream()
                .map(one -> List.of(one.getKey(), Page.shortened(one.getValue(), LONGEST_SETTING)))
                .toList(),
            null,
            null,
            null));
    return name;
  }

  @Override
  public Graph graph() {
    return graph;
  }

  @Override
  public List<String> tags() {
    return List.of();
  }

  /** The layers that read nothing but are read, and the reverse. */
  @Override
  public List<Drawing.Signature> signatures() {
    Body top = graph.top();
    List<Drawing.Endpoint> ends =
        Arrays.stream(top.nodes())
            .filter(node -> (top.inputCount(node) == 0) != (top.useCount(node) == 0))
            .mapToObj(
                node ->
                    new Drawing.Endpoint(
                        top.inputCount(node) == 0 ? "input" : "output",
                        top.name(node),
                        top.name(node),
                        String.join(", ", facts.get(node).outputs()),
                        node))
            .sorted(Comparator.comparing(Drawing.Endpoint::direction))
            .toList();
    return List.of(new Drawing.Signature("First and last layers", false, ends));
  }

  @Override
  public Drawing.Facts factsOf(Body body, int node) {
    return facts.get(node);
  }

  @Override
  public NodeName nodeOf(String function, String node) {
    return new NodeName("", nameOfLayer.getOrDefault(new NodeName(function, node), ""));
  }

  @Override
  public List<String> notes() {
    return List.of();
  }
}
