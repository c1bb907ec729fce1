package dev.graphmill.facts.serving;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.ops.OpSet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SaverDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

/** A meta graph as TensorFlow's C++ loader, and so TensorFlow Serving, loads and calls it. */
public final class ServedModel {
  public static final OpSet NEEDS_A_FEED = OpSet.of("Placeholder", "PlaceholderV2");
  public static final String LEGACY_INIT_OP = "legacy_init_op";

  /** One call of the session. Names that the graph lacks are left out of it. */
  public static final class Run {
    private final String name;
    private final Graph graph;
    private final Set<Output> feeds;
    private final List<Output> fetches;
    private @Nullable Execution execution;

    public Run(String name, Graph graph, Collection<Output> feeds, List<Output> fetches) {
      this.name = name;
      this.graph = graph;
      this.feeds = Set.copyOf(feeds);
      this.fetches = fetches;
    }

    /** For a message, as in {@code the signature "predict"}. */
    public String name() {
      return name;
    }

    public Set<Output> feeds() {
      return feeds;
    }

    public Execution execution() {
      if (execution == null) {
        execution = Execution.of(graph, feeds, fetches);
      }
      return execution;
    }

    public Execution values() {
      return Execution.ofValues(graph, feeds, fetches);
    }

    public Execution contents() {
      return Execution.ofContents(graph, feeds, fetches);
    }
  }

  private final MetaGraph meta;
  private final List<Run> signatures = new ArrayList<>();
  private final Run restore;
  private final Run init;

  public ServedModel(Graph graph, MetaGraph meta) {
    this.meta = meta;
    Body top = graph.top();
    publicSignatures()
        .forEach(
            (name, signature) ->
                signatures.add(
                    new Run(
                        describe(name),
                        graph,
                        tensorsOf(top, namesOf(signature.getInputsMap())),
                        tensorsOf(top, namesOf(signature.getOutputsMap())))));
    SaverDef saver = meta.withoutGraph().getSaverDef();
    List<String> paths = new ArrayList<>(assetTensors());
    init = new Run("the init op", graph, tensorsOf(top, paths), targetsOf(top, initOps()));
    paths.add(saver.getFilenameTensorName());
    restore =
        new Run(
            "the restore op",
            graph,
            tensorsOf(top, paths),
            targetsOf(top, List.of(saver.getRestoreOpName())));
  }

  /**
   * The graph of a file that a server picks unless it is given other tags; null if there is none.
   */
  public static @Nullable ModelGraph pickedFrom(ModelFile file) {
    return file.graphs().stream()
        .filter(
            graph ->
                graph.meta() != null && Set.copyOf(graph.meta().tags()).equals(Set.of("serve")))
        .findFirst()
        .orElse(null);
  }

  public static String describe(String signature) {
    return "the signature \"" + signature + "\"";
  }

  public MetaGraph meta() {
    return meta;
  }

  /** Without those in which TensorFlow notes its own init op and train op. */
  public Map<String, SignatureDef> publicSignatures() {
    Map<String, SignatureDef> named = new TreeMap<>(meta.signatures());
    named.keySet().removeIf(name -> name.startsWith("__saved_model_"));
    return named;
  }

  public List<Run> signatures() {
    return signatures;
  }

  public Run restore() {
    return restore;
  }

  public Run init() {
    return init;
  }

  /** The loader feeds these as it restores and initializes, and never with a request. */
  public List<String> assetTensors() {
    return meta.assets().stream().map(asset -> asset.getTensorInfo().getName()).toList();
  }

  /** The collection that names the init op, if no signature does. A server ignores all others. */
  public String initCollection() {
    MetaGraphDef def = meta.withoutGraph();
    return def.containsCollectionDef(LEGACY_INIT_OP)
            && !def.containsCollectionDef(MetaGraph.MAIN_OP)
        ? LEGACY_INIT_OP
        : MetaGraph.MAIN_OP;
  }

  /** A sound model has one, or none. */
  public List<String> initOps() {
    SignatureDef signature = meta.signatures().get(MetaGraph.INIT_SIGNATURE);
    return signature != null
        ? namesOf(signature.getOutputsMap())
        : meta.withoutGraph()
            .getCollectionDefOrDefault(initCollection(), CollectionDef.getDefaultInstance())
            .getNodeList()
            .getValueList();
  }

  /** The most that any signature, or the loading before them, needs a node. */
  public Execution.Need need(Site site) {
    return Stream.concat(signatures.stream(), Stream.of(restore, init))
        .map(run -> run.execution().need(site))
        .max(Comparator.naturalOrder())
        .orElseThrow();
  }

  /** Null if the graph has no such node, or the node no such output. */
  public static @Nullable Output tensorOf(Body top, String name) {
    int node = Protection.nodeOf(top, name);
    if (node == Body.NONE || name.startsWith("^")) {
      return null;
    }
    double port =
        top.find(name) == node ? 0 : Double.parseDouble(name.substring(name.lastIndexOf(':') + 1));
    int outputs = top.outputCount(node);
    return outputs == Body.NONE || port < outputs ? new Output(node, (int) port) : null;
  }

  public static List<Output> tensorsOf(Body top, Collection<String> names) {
    return names.stream().flatMap(name -> Stream.ofNullable(tensorOf(top, name))).toList();
  }

  private static List<Output> targetsOf(Body top, List<String> names) {
    return names.stream()
        .map(name -> new Output(Protection.nodeOf(top, name), Body.CONTROL))
        .filter(target -> target.node() != Body.NONE)
        .toList();
  }

  /** The tensors of a signature's inputs or outputs, in the order of their keys. */
  public static List<String> namesOf(Map<String, TensorInfo> infos) {
    return new TreeMap<>(infos)
        .values().stream().flatMap(info -> MetaGraph.tensorNames(info).stream()).toList();
  }
}
