package dev.graphmill.engine;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.serving.Execution;
import dev.graphmill.facts.serving.ServedModel;
import dev.graphmill.facts.state.ModelState;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.OpCount;
import dev.graphmill.graph.Site;
import dev.graphmill.graph.Verifier;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AssetFileDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

/**
 * One signature of a model as a plain GraphDef: its variables are constants, and it needs no other
 * file.
 *
 * @param inputs the tensors to feed, by the signature's keys
 * @param initializers nodes to run once before the first request, which fill lookup tables
 */
public record FrozenGraph(
    ByteBuffer bytes,
    List<OpCount> opCounts,
    Map<String, String> inputs,
    Map<String, String> outputs,
    List<String> initializers) {
  private static final String USUAL = "serving_default";

  /**
   * Freezes and prunes a copy of the model.
   *
   * @param folder where the model's checkpoint and assets are
   * @param path the model's own, which says what its checkpoint is called
   * @param signature null for the default one, the only one, or the given endpoints
   * @throws GraphException if there is no such signature, or it needs something that cannot be put
   *     in the graph
   */
  public static FrozenGraph of(
      ModelFile file,
      ModelFolder folder,
      String path,
      @Nullable String signature,
      Endpoints asked) {
    ModelGraph chosen =
        file.graphs().stream()
            .filter(Optimizer::isTaggedForServing)
            .findFirst()
            .orElse(file.graphs().get(0));
    chosen.requireWhole();
    if (file.isMlir() && file.graphs().size() > 1) {
      throw new GraphException(
          ErrorCode.NOT_REWRITABLE, "A GraphDef holds one module, and this MLIR file has several");
    }
    Endpoints given = asked.orDeclaredBy(chosen);
    MetaGraph meta = chosen.meta();
    SignatureDef wanted =
        meta == null
                || (signature == null
                    && (!given.outputs().isEmpty() || meta.signatures().isEmpty()))
            ? null
            : signatureOf(meta, signature);
    Map<String, String> inputs =
        wanted == null ? byOwnName(given.inputs()) : tensorsOf(wanted.getInputsMap());
    Map<String, String> outputs =
        wanted == null ? byOwnName(given.outputs()) : tensorsOf(wanted.getOutputsMap());
    Span graph = Span.of(chosen.graph().serialize().toArray());
    List<String> initializers = List.of();
    if (meta != null) {
      // Without the other signatures, a variable that only they write can be frozen too.

      MetaGraphDef.Builder bare =
          meta.withoutGraph().toBuilder()
              .setGraphDef(GraphDef.getDefaultInstance())
              .clearObjectGraphDef()
              .removeCollectionDef("saved_model_train_op");
      meta.signatures().keySet().stream()
          .filter(name -> !name.equals(MetaGraph.INIT_SIGNATURE))
          .forEach(bare::removeSignatureDef);
      MetaGraphDef only = bare.build();
      Span stored = Span.of(chosen.serialize().toArray());
      ModelGraph frozen =
          run(
              "freeze-variables,default,inline-table-assets",
              () -> {
                ModelGraph fresh = ModelGraph.ofMetaGraph(stored);
                requireNonNull(fresh.meta()).replace(only);
                return fresh;
              },
              new Endpoints(List.copyOf(inputs.values()), List.copyOf(outputs.values())),
              folder,
              path);
      requireNoState(frozen, outputs.values());
      graph = Span.of(frozen.graph().serialize().toArray());
      initializers =
          meta.initializers().stream()
              .distinct()
              .filter(name -> hasWork(frozen.graph().top(), name))
              .toList();
    }
    Span whole = graph;
    Endpoints endpoints =
        new Endpoints(
            List.copyOf(inputs.values()),
            Stream.concat(outputs.values().stream(), initializers.stream()).toList());
    ModelGraph plain =
        run("default", () -> ModelGraph.ofGraphDef(whole), endpoints, ModelFolder.NONE, path);
    requireSelfContained(plain.graph(), meta);
    if (outputs.isEmpty()) {
      Body top = plain.graph().top();
      inputs =
          byOwnName(Arrays.stream(top.nodesWithOp(Ops.PLACEHOLDER)).mapToObj(top::name).toList());
      outputs =
          byOwnName(
              Arrays.stream(new Protection(plain, Endpoints.NONE, List.of()).outputs())
                  .mapToObj(top::name)
                  .toList());
    } else {
      inputs = withUnlistedPlaceholders(plain.graph(), inputs, outputs.values());
    }
    return new FrozenGraph(
        ByteBuffer.wrap(plain.graph().serialize().toArray()),
        plain.graph().opCounts(),
        inputs,
        outputs,
        initializers);
  }

  /**
   * A signature may leave out a placeholder that its outputs need. The caller must feed that too.
   */
  private static Map<String, String> withUnlistedPlaceholders(
      Graph graph, Map<String, String> inputs, Collection<String> outputs) {
    Body top = graph.top();
    Map<String, String> all = new LinkedHashMap<>(inputs);
    Execution run =
        Execution.of(
            graph,
            Set.copyOf(ServedModel.tensorsOf(top, inputs.values())),
            ServedModel.tensorsOf(top, outputs));
    for (Site unfed : run.sitesWithOp(ServedModel.NEEDS_A_FEED)) {
      if (unfed.body().function() == null) {
        String tensor = top.name(unfed.node()) + ":0";
        all.put(tensor, tensor);
      }
    }
    return all;
  }

  /** The names that a caller needs, on one line. */
  public String describe() {
    return "inputs "
        + describe(inputs)
        + "; outputs "
        + describe(outputs)
        + (initializers.isEmpty() ? "" : "; run first " + String.join(", ", initializers));
  }

  private static String describe(Map<String, String> tensors) {
    return tensors.entrySet().stream()
        .map(
            one ->
                one.getKey().equals(one.getValue())
                    ? one.getKey()
                    : one.getValue() + " (" + one.getKey() + ")")
        .collect(Collectors.joining(", "));
  }

  private static SignatureDef signatureOf(MetaGraph meta, @Nullable String name) {
    List<String> names =
        meta.signatures().keySet().stream().filter(key -> !key.startsWith("__")).toList();
    String wanted = name != null ? name : names.size() == 1 ? names.get(0) : USUAL;
    if (!names.contains(wanted)) {
      throw new GraphException(
          ErrorCode.NOT_FREEZABLE,
          "There is no signature " + wanted + ". Give --signature one of " + names);
    }
    return requireNonNull(meta.signatures().get(wanted));
  }

  private static Map<String, String> tensorsOf(Map<String, TensorInfo> infos) {
    Map<String, String> tensors = new TreeMap<>();
    infos.forEach(
        (key, info) -> {
          List<String> parts = MetaGraph.tensorNames(info);
          IntStream.range(0, parts.size())
              .forEach(
                  part -> tensors.put(parts.size() == 1 ? key : key + "/" + part, parts.get(part)));
        });
    return tensors;
  }

  private static Map<String, String> byOwnName(List<String> tensors) {
    return tensors.stream()
        .collect(
            Collectors.toMap(name -> name, name -> name, (one, same) -> one, LinkedHashMap::new));
  }

  private static boolean hasWork(Body top, String name) {
    int node = Protection.nodeOf(top, name);
    return node != Body.NONE && (!top.is(node, Ops.NO_OP) || top.inputCount(node) > 0);
  }

  private static ModelGraph run(
      String passes,
      Supplier<ModelGraph> fresh,
      Endpoints endpoints,
      ModelFolder folder,
      String path) {
    Supplier<GraphRewriter> rewriter =
        () -> {
          ModelGraph model = fresh.get();
          Verifier.verify(model.graph());
          return new GraphRewriter(model, endpoints, List.of(), folder, Options.DEFAULTS)
              .restoringFrom(Checkpoint.prefixOf(path), false);
        };
    return new PassManager(Presets.stagesOf(passes)).run(rewriter.get(), rewriter).result();
  }

  /** A table that the checkpoint fills would be empty, and would answer with its default. */
  private static void requireNoState(ModelGraph frozen, Collection<String> outputs) {
    Body top = frozen.graph().top();
    MetaGraph meta = requireNonNull(frozen.meta());
    int[] fetched =
        outputs.isEmpty()
            ? new Protection(frozen, Endpoints.NONE, List.of()).outputs()
            : outputs.stream().mapToInt(name -> Protection.nodeOf(top, name)).toArray();
    String state =
        new ModelState(top, meta, ModelState.servingNodes(top, meta, fetched), null)
            .anyThatAGraphAloneLacks();
    if (state != null) {
      throw new GraphException(
          ErrorCode.NOT_FREEZABLE,
          "The variable or table "
              + state
              + " cannot be put in a graph: it is written, too large, or filled only as the model loads");
    }
  }

  private static void requireSelfContained(Graph graph, @Nullable MetaGraph meta) {
    for (AssetFileDef asset : meta == null ? List.<AssetFileDef>of() : meta.assets()) {
      if (Protection.nodeOf(graph.top(), asset.getTensorInfo().getName()) != Body.NONE) {
        throw new GraphException(
            ErrorCode.NOT_FREEZABLE, "The graph reads the asset " + asset.getFilename());
      }
    }
    for (Body body : graph.bodies()) {
      int[] variables = body.nodesWithOp(Ops.VARIABLE);
      if (variables.length > 0) {
        throw new GraphException(
            ErrorCode.NOT_FREEZABLE,
            "The variable "
                + body.describe(variables[0])
                + " is written, or its value is not in a checkpoint that can be read");
      }
    }
  }
}
