package dev.graphmill.tables;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.ShapeInference;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.facts.weights.GraphWeights;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.io.formats.SavedModelFormat;
import dev.graphmill.io.keras.KerasMetadataFormat;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.GraphRewriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The input of an analysis or an audit rule: one graph, with its file and the user's options. */
public final class Subject {
  private final ModelSource source;
  private final ModelFile file;
  private final ModelGraph model;
  private final Endpoints endpoints;
  private final Options options;
  private @Nullable Protection protection;
  private @Nullable Checkpoint checkpoint;
  private @Nullable GraphWeights weights;
  private @Nullable LayeredModel kerasObjects;

  public Subject(
      ModelSource source, ModelFile file, ModelGraph model, Endpoints endpoints, Options options) {
    this.source = source;
    this.file = file;
    this.model = model;
    this.endpoints = endpoints;
    this.options = options;
  }

  public ModelSource source() {
    return source;
  }

  public ModelFile file() {
    return file;
  }

  public ModelGraph model() {
    return model;
  }

  /** Not verified: it may have dangling inputs, cycles or duplicate names. */
  public Graph graph() {
    return model.graph();
  }

  /** A SavedModel's variables; null for any other file, or if it has none. */
  public @Nullable Checkpoint checkpoint() {
    if (checkpoint == null && SavedModelFormat.holds(file)) {
      checkpoint = Checkpoint.in(source.folder());
    }
    return checkpoint;
  }

  public GraphWeights weights() {
    if (weights == null) {
      weights = new GraphWeights(model, this::checkpoint);
    }
    return weights;
  }

  /** What a SavedModel says of its Keras objects; null for any other file. */
  public @Nullable LayeredModel kerasObjects() {
    MetaGraph meta = model.meta();
    if (kerasObjects == null && meta != null && SavedModelFormat.holds(file)) {
      try {
        kerasObjects = KerasMetadataFormat.beside(meta, source.folder());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return kerasObjects;
  }

  /** Whether this graph stands for its file: the first that is tagged for serving, or the first. */
  public boolean isMainGraph() {
    return model
        == file.graphs().stream()
            .filter(graph -> graph.meta() != null && graph.meta().tags().contains("serve"))
            .findFirst()
            .orElse(file.graphs().get(0));
  }

  public Options options() {
    return options;
  }

  public Protection protection() {
    if (protection == null) {
      protection = new Protection(model, endpoints, List.of());
    }
    return protection;
  }

  /**
   * Inferred shapes. A function's arguments get the shapes that this graph's calls pass, which is
   * right for a report but not safe for a rewrite.
   */
  public Shapes shapes(Body body) {
    return requireNonNull(ShapeInference.asCalled(graph()).get(body));
  }

  /**
   * A copy for an analysis that needs to edit. The top level, and every function that it can call,
   * are checked for dangling inputs, cycles and duplicate names.
   */
  public GraphRewriter editableCopy() {
    ModelGraph copy = model.original();
    Verifier.verifyReachable(copy.graph());
    return new GraphRewriter(copy, endpoints, List.of(), source.folder(), options);
  }
}
