package dev.graphmill.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.mlir.Islands;
import dev.graphmill.io.mlir.MlirFile;
import dev.graphmill.io.reader.ModelReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/**
 * Reads and writes MLIR text, for tests. In the text, F stands for {@code tensor<f32>} and so on.
 */
public final class MlirText {
  private static final Map<String, String> SHORT_TYPES =
      Map.of(
          "F",
          "tensor<f32>",
          "I",
          "tensor<i32>",
          "B",
          "tensor<i1>",
          "R",
          "tensor<!tf_type.resource<tensor<f32>>>");

  private MlirText() {}

  public static String spelt(String text) {
    return Pattern.compile("(?<=[ (])[FIBR]\\b")
        .matcher(text)
        .replaceAll(type -> SHORT_TYPES.get(type.group()));
  }

  public static ModelFile file(String name, byte[] content) {
    try {
      return new ModelReader().readGraphs(ModelSource.of(name, content));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static ModelGraph read(String text) {
    return file("graph.mlir", spelt(text).getBytes(UTF_8)).graphs().get(0);
  }

  public static String write(ModelFile file, Endpoints endpoints, Islands islands) {
    return MlirFile.write(file, endpoints.inputs(), endpoints.outputs(), islands).text();
  }

  public static String write(GraphDef graph, Endpoints endpoints, Islands islands) {
    return write(file("graph.pb", graph.toByteArray()), endpoints, islands);
  }

  /** Each node as {@code name = Op(inputs)}, with its device if it has one. */
  public static List<String> outline(List<NodeDef> nodes) {
    return nodes.stream()
        .map(
            node ->
                node.getName()
                    + " = "
                    + node.getOp()
                    + "("
                    + String.join(", ", node.getInputList())
                    + ")"
                    + (node.getDevice().isEmpty() ? "" : " @" + node.getDevice()))
        .toList();
  }
}
