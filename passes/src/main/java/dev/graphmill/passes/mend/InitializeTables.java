package dev.graphmill.passes.mend;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.serving.Execution;
import dev.graphmill.facts.serving.LookupTables;
import dev.graphmill.facts.serving.ServedModel;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.PassInfo;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

/** Gives a model an init op that runs the old one, and the table initializers that it left out. */
public final class InitializeTables implements Mend {
  private static final PassInfo INFO =
      new PassInfo(
              "initialize-tables",
              "Has the init op fill each table that a signature reads, if its initializer is in the graph.")
          .mayChange("The model has another init op.");

  /**
   * What an initializer may do besides computing. Anything else could harm a model that loads now.
   */
  private static final OpSet HARMLESS =
      LookupTables.MAKES.union(
          LookupTables.FILLS,
          Ops.PURE,
          Ops.VARIABLE,
          Ops.PARTITIONED_CALL,
          Ops.NO_OP,
          OpSet.of("ReadVariableOp"));

  private record Initializer(int node, Execution run, Set<LookupTables.Table> tables) {}

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    MetaGraph meta = rewriter.meta();
    if (meta == null) {
      return;
    }
    ServedModel model = new ServedModel(graph, meta);
    List<LookupTables.EmptyRead> reads = LookupTables.emptyReads(graph, model);
    if (reads.isEmpty()) {
      return;
    }
    List<Initializer> all = initializersOf(graph, model);
    Set<Integer> chosen = new TreeSet<>();
    for (LookupTables.EmptyRead read : reads) {
      List<Initializer> own =
          all.stream().filter(one -> one.tables().contains(read.table())).toList();
      String obstacle =
          own.isEmpty()
              ? "no-initializer"
              : own.size() > 1 ? "several-initializers" : obstacleTo(own.get(0), model);
      if (obstacle == null) {
        chosen.add(own.get(0).node());
      } else {
        rewriter.of(read.lookup().body()).decline(read.lookup().node(), obstacle);
      }
    }
    if (!chosen.isEmpty()) {
      model.initOps().forEach(name -> chosen.add(Protection.nodeOf(graph.top(), name)));
      if (chosen.contains(Body.NONE)) {
        rewriter.warn(
            "The model's own init op is not in the graph, so its tables were left as they are.");
        return;
      }
      NodeSpec group =
          NodeSpec.of("NoOp").controls(chosen.stream().mapToInt(Integer::intValue).toArray());
      int init = rewriter.of(graph.top()).unreviewed().addNamed("init_with_tables", group, "");
      rewriter.replaceMeta(withInitOp(model, graph.top().name(init)));
    }
  }

  /** TensorFlow 1 has initializers at the top level, and TensorFlow 2 calls them there. */
  private static List<Initializer> initializersOf(Graph graph, ServedModel model) {
    Body top = graph.top();
    return Arrays.stream(top.nodesWithOp(LookupTables.FILLS.union(Ops.PARTITIONED_CALL)))
        .filter(node -> model.need(new Site(top, node)) == Execution.Need.NEVER)
        .mapToObj(
            node -> {
              Execution run =
                  Execution.of(
                      graph, model.init().feeds(), List.of(new Output(node, Body.CONTROL)));
              return new Initializer(node, run, LookupTables.filledBy(run).tables());
            })
        .toList();
  }

  private static @Nullable String obstacleTo(Initializer initializer, ServedModel model) {
    Execution run = initializer.run();
    if (!run.sitesWithOp(ServedModel.NEEDS_A_FEED).isEmpty()) {
      return "needs-a-placeholder";
    }
    // A constant path is one of the machine that exported the model.
    if (!run.sitesWithOp(LookupTables.FILLS_FROM_FILE).isEmpty() && !run.readsAFeed()) {
      return "path-is-no-asset";
    }
    Execution init = model.init().execution();
    boolean harmless =
        run.sites().stream()
            .allMatch(
                site ->
                    site.body().is(site.node(), HARMLESS)
                        || init.need(site) == Execution.Need.ALWAYS);
    return harmless && initializer.tables().size() == 1 ? null : "has-other-effects";
  }

  private static MetaGraphDef withInitOp(ServedModel model, String name) {
    MetaGraphDef.Builder meta = model.meta().withoutGraph().toBuilder();
    if (meta.containsSignatureDef(MetaGraph.INIT_SIGNATURE)) {
      TensorInfo op = TensorInfo.newBuilder().setName(name).build();
      meta.putSignatureDef(
          MetaGraph.INIT_SIGNATURE,
          SignatureDef.newBuilder().putOutputs(MetaGraph.INIT_SIGNATURE, op).build());
    } else {
      meta.putCollectionDef(
          model.initCollection(),
          CollectionDef.newBuilder()
              .setNodeList(CollectionDef.NodeList.newBuilder().addValue(name))
              .build());
    }
    return meta.build();
  }
}
