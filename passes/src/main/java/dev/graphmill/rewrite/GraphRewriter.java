package dev.graphmill.rewrite;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Site;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.safety.AlteredNames;
import dev.graphmill.rewrite.safety.GraphGuards;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.FunctionDefLibrary;
import org.tensorflow.proto.MetaGraphDef;

/** One graph while passes work on it: its bodies' rewriters, its library and its surroundings. */
public final class GraphRewriter extends GraphGuards {
  private final ModelFolder folder;
  private final Map<Body, Rewriter> rewriters = new IdentityHashMap<>();
  private final Map<Class<?>, Object> leftForLater = new HashMap<>();
  private String checkpointPrefix = Checkpoint.SAVED_MODEL_PREFIX;
  private boolean sharesCheckpoint;
  private BiConsumer<Site, Site> copyWatcher = (from, to) -> {};
  private PassStats stats = new PassStats("");
  private int passRuns;

  public GraphRewriter(
      ModelGraph model,
      Endpoints endpoints,
      List<Pattern> keep,
      ModelFolder folder,
      Options options) {
    super(model, endpoints, keep, options);
    this.folder = folder;
  }

  /** The meta graph around the graph; null for a bare GraphDef. */
  public @Nullable MetaGraph meta() {
    return model().meta();
  }

  /** Replaces the meta graph, and protects only what the new one names. */
  public void replaceMeta(MetaGraphDef withoutGraph) {
    requireNonNull(meta()).replace(withoutGraph);
    protectAfresh();
    stats.changes++;
  }

  public ModelFolder folder() {
    return folder;
  }

  /**
   * Says where in the folder the checkpoint is, and whether other graphs of the file restore from
   * it.
   */
  public GraphRewriter restoringFrom(String prefix, boolean shared) {
    checkpointPrefix = prefix;
    sharesCheckpoint = shared;
    return this;
  }

  /** Reads its index; null if there is none. */
  public @Nullable Checkpoint checkpoint() {
    return Checkpoint.in(folder, checkpointPrefix);
  }

  public boolean sharesCheckpoint() {
    return sharesCheckpoint;
  }

  /** Tells the user that the pass could not do what it was asked for. */
  public void warn(String sentence) {
    stats.add(new PassStats.Note("", "", PassStats.Note.WARNING, sentence));
  }

  /** Reports a fact about the whole graph in {@code pass_notes}. */
  public void note(String key, String value) {
    stats.add(new PassStats.Note("", "", key, value));
  }

  /** Keeps something for a later pass, under its class. */
  public void leaveForLater(Record value) {
    leftForLater.put(value.getClass(), value);
  }

  /** What an earlier pass has left, if any has. */
  public <T extends Record> @Nullable T leftEarlier(Class<T> type) {
    return type.cast(leftForLater.get(type));
  }

  /** Forgets what an earlier pass has left, once it is dealt with. */
  public void forget(Class<? extends Record> type) {
    leftForLater.remove(type);
  }

  /** Renames nodes, protected ones too. Only for a pass whose user has asked for new names. */
  public void renameOnRequest(Body body, Map<Integer, String> names) {
    of(body).steps.rename(names);
    if (body.function() == null) {
      names.forEach(protectedTypes()::rename);
    }
  }

  @Override
  public Rewriter of(Body body) {
    return rewriters.computeIfAbsent(body, unused -> new Rewriter(this, body));
  }

  /** The name itself if it is free, else with a number after it. */
  public String freshFunctionName(String wanted) {
    String name = wanted;
    for (int number = 1;
        graph().function(name) != null || OpCatalogue.named(name) != null;
        number++) {
      name = wanted + "_" + number;
    }
    return name;
  }

  /** Adds a function, whose name must be free. */
  public GraphFunction addFunction(FunctionDef definition) {
    return graph().addFunction(definition);
  }

  public void removeFunctions(Collection<GraphFunction> unused) {
    for (GraphFunction function : unused) {
      if (protection().isProtected(function)) {
        throw new IllegalStateException("The function " + function.name() + " is protected");
      }
      rewriters.remove(function.body());
    }
    graph().removeFunctions(unused);
    stats.changes += unused.size();
  }

  /** Replaces a function's header; see {@link Graph#setHeader}. */
  public void setHeader(GraphFunction function, FunctionDef header) {
    graph().setHeader(function, header);
    stats.changes++;
  }

  public void setGradients(FunctionDefLibrary withoutFunctions) {
    graph().setGradients(withoutFunctions);
    stats.changes++;
  }

  /** For a tool that follows nodes through the passes. */
  public void watchCopies(BiConsumer<Site, Site> watcher) {
    copyWatcher = watcher;
  }

  /** Says that a new node is a copy of one in another body. */
  public void noteCopy(Site from, Site to) {
    copyWatcher.accept(from, to);
  }

  /** Records why the pass leaves a function alone. */
  public void decline(GraphFunction function, String reason) {
    stats.decline(function.body(), Body.NONE, reason);
  }

  /** After the last pass, takes their names from the nodes that no longer mean what they did. */
  public void renameAltered() {
    AlteredNames altered = takeAlteredNames();
    if (altered != null && graph().isEdited()) {
      startPass(new PassStats(""));
      Rewriter top = of(graph().top());
      top.steps.rename(altered.newNames(top, top::freshName));
    }
  }

  /** Those of the pass that is running. */
  public PassStats stats() {
    return stats;
  }

  /** Tells one run of a pass from the next. */
  int passRuns() {
    return passRuns;
  }

  /** Books the next changes and refusals to another pass that shares the facts of this one. */
  public void credit(PassStats next) {
    passRuns++;
    stats = next;
  }

  public void startPass(PassStats next) {
    endPass();
    credit(next);
  }
}
