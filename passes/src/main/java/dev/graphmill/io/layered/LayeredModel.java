package dev.graphmill.io.layered;

import dev.graphmill.io.Weight;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.NodeDef;

/** What a reader found in a Keras or TFLite model. The reader fills it, and the rest only reads. */
public final class LayeredModel {
  /**
   * A Keras layer or a TFLite operator.
   *
   * @param parent the model, wrapper or subgraph that holds it
   */
  public record Layer(String parent, String name, String type) {}

  /**
   * A tensor between layers.
   *
   * @param id tells it from the others of its parent
   * @param type with the shape; empty if the file does not say
   */
  public record Port(String id, String name, String type) {
    public static String typeOf(String dtype, long[] shape) {
      return Arrays.stream(shape)
          .mapToObj(size -> size < 0 ? "?" : String.valueOf(size))
          .collect(Collectors.joining(",", dtype + "[", "]"));
    }
  }

  /** What a layer reads and gives, and its plain settings. */
  public record Wiring(List<Port> inputs, List<Port> outputs, Map<String, String> settings) {}

  /** The kinds of things in a model that an audit must weigh. */
  public enum Concern {
    /** Loading or running it runs code, or opens files, that the model chooses. */
    CODE,
    /** A class or function that is not Keras's own, and that the caller must supply. */
    CUSTOM_OBJECT,
    READS_FILE,
    /** An operator that the standard interpreter lacks, or that carries a program. */
    CUSTOM_OPERATOR,
    NO_WEIGHTS,
    /** Quantization that the interpreter refuses. */
    BAD_SCALES,
    /** Quantization that it refuses either with or without its XNNPACK delegate. */
    DOUBTFUL_SCALES,
    /** A part of the file that was not read. */
    UNREAD
  }

  /** A concern, with the layer that it is about, if it is about one. */
  public record Note(Concern concern, @Nullable Layer layer, String message) {}

  /** A TensorFlow op that a TFLite operator runs. */
  public record FlexOp(Layer layer, NodeDef node) {}

  public final String format;
  public final List<Layer> layers = new ArrayList<>();
  public final IdentityHashMap<Layer, Wiring> wiring = new IdentityHashMap<>();
  public final List<Weight> weights = new ArrayList<>();
  public final Set<Note> notes = new LinkedHashSet<>();
  public final List<FlexOp> flexOps = new ArrayList<>();

  /** For the built layers whose type is known to have weights, how many at least. */
  public final Map<Layer, Integer> fewestWeights = new LinkedHashMap<>();

  /** Whether the file of weights gives the names that the config has for their layers. */
  public boolean namesLayers;

  /** Hashes of the layers' settings and connections, without the numbers in their names. */
  public final List<Integer> structure = new ArrayList<>();

  /** The CRC-32 of each asset that the file holds, such as a vocabulary, by its path. */
  public final Map<String, Long> assetSums = new TreeMap<>();

  /** The size of the files beside this one that belong to the model. */
  public long companionBytes;

  /** False unless {@link #weights} lists them all. */
  public boolean hasAllWeights;

  public @Nullable String kerasVersion;
  public @Nullable Long multiplyAdds;

  /** The format is spelled as in the {@code models} table. */
  public LayeredModel(String format) {
    this.format = format;
  }

  public void note(Concern concern, @Nullable Layer layer, String message) {
    notes.add(new Note(concern, layer, message));
  }

  /** What a parsing library threw on a file, as the error that the file gets. */
  public static GraphException damaged(String what, Exception cause) {
    Throwable root = cause;
    while (root.getCause() != null && !(root instanceof GraphException)) {
      root = root.getCause();
    }
    if (root instanceof GraphException named) {
      return named;
    }
    String why =
        Objects.toString(root.getMessage(), "")
            .lines()
            .findFirst()
            .map(line -> ": " + line)
            .orElse("");
    return new GraphException(
        ErrorCode.CORRUPT, "The " + what + " is damaged or cut short" + why, cause);
  }
}
