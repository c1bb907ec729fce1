package dev.graphmill.facts.serving;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.effects.Functions;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Output;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which fixed lookup tables a run reads and fills. Reading one that nothing has filled fails. */
public final class LookupTables {
  public static final OpSet MAKES = OpSet.of("HashTable", "HashTableV2");
  public static final OpSet FILLS_FROM_FILE =
      OpSet.of("InitializeTableFromTextFile", "InitializeTableFromTextFileV2");
  public static final OpSet FILLS =
      FILLS_FROM_FILE.union(
          OpSet.of(
              "InitializeTable",
              "InitializeTableV2",
              "InitializeTableFromDataset",
              "LookupTableImport",
              "LookupTableImportV2"));
  private static final OpSet READS = OpSet.of("LookupTableFind", "LookupTableFindV2");
  private static final OpSet PASSES_ON =
      Ops.IDENTITY.union(Ops.SWITCH, Ops.ENTER, OpSet.of("RefIdentity"));

  /**
   * Two nodes with one shared name are one table. Without such a name, a table is its node's own.
   */
  public record Table(String name, @Nullable Site owner) {
    static Table madeBy(Site site) {
      String shared = site.attrs().string("shared_name");
      boolean isPrivate = shared.isEmpty() && !site.attrs().bool("use_node_name_sharing");
      return new Table(
          shared.isEmpty() ? site.body().name(site.node()) : shared, isPrivate ? site : null);
    }
  }

  /** A signature's lookup in a table that is empty when the model has loaded. */
  public record EmptyRead(ServedModel.Run signature, Site lookup, Table table, Site maker) {}

  /** The tables that some handles lead to, and whether one leads to something else. */
  public record Found(Map<Table, Site> makers, boolean lostTrack) {
    public Set<Table> tables() {
      return makers.keySet();
    }
  }

  private record Handle(Body body, Output tensor) {}

  private LookupTables() {}

  /** None, if it is not certain which tables the loader fills. */
  public static List<EmptyRead> emptyReads(Graph graph, ServedModel model) {
    if (graph.bodies().stream().noneMatch(body -> body.hasOp(MAKES))) {
      return List.of();
    }
    List<Found> atLoad =
        List.of(filledBy(model.restore().execution()), filledBy(model.init().execution()));
    List<EmptyRead> reads = new ArrayList<>();
    for (ServedModel.Run signature : model.signatures()) {
      Execution run = signature.execution();
      List<Found> filled = Stream.concat(atLoad.stream(), Stream.of(filledBy(run))).toList();
      for (Site lookup : run.sitesWithOp(READS)) {
        Map<Table, Site> makers = trace(run, handlesOf(lookup, 1)).makers();
        for (Table table : makers.keySet()) {
          if (run.need(lookup) != Execution.Need.UNTAKEN
              && filled.stream()
                  .noneMatch(found -> found.lostTrack() || found.tables().contains(table))) {
            reads.add(new EmptyRead(signature, lookup, table, requireNonNull(makers.get(table))));
          }
        }
      }
    }
    return reads;
  }

  /** A custom op is taken to fill any table that it is given. */
  public static Found filledBy(Execution run) {
    Found known =
        trace(
            run,
            run.sitesWithOp(FILLS).stream().flatMap(site -> handlesOf(site, 1).stream()).toList());
    List<Handle> givenToCustomOps =
        run.sites().stream()
            .filter(site -> site.body().op(site.node()).signature() == null)
            .flatMap(site -> handlesOf(site, Integer.MAX_VALUE).stream())
            .toList();
    known.makers().putAll(trace(run, givenToCustomOps).makers());
    return known;
  }

  private static List<Handle> handlesOf(Site site, int inputs) {
    return site.body().dataInputs(site.node()).stream()
        .limit(inputs)
        .map(input -> new Handle(site.body(), input))
        .toList();
  }

  private static Found trace(Execution run, List<Handle> handles) {
    Map<Table, Site> makers = new LinkedHashMap<>();
    boolean lostTrack = false;
    Set<Handle> seen = new HashSet<>(handles);
    Deque<Handle> pending = new ArrayDeque<>(handles);
    while (!pending.isEmpty()) {
      Handle handle = pending.remove();
      Site site = new Site(handle.body(), handle.tensor().node());
      if (site.body().is(site.node(), MAKES)) {
        makers.put(Table.madeBy(site), site);
      } else if (!site.op().startsWith("Mutable") && !site.op().startsWith("Anonymous")) {
        List<Handle> sources = sourcesOf(run, site, handle.tensor().port());
        lostTrack |= sources.isEmpty();
        sources.stream().filter(seen::add).forEach(pending::add);
      }
    }
    return new Found(makers, lostTrack);
  }

  private static List<Handle> sourcesOf(Execution run, Site site, int port) {
    Body body = site.body();
    if (body.is(site.node(), PASSES_ON) || body.is(site.node(), Ops.RESULT)) {
      return handlesOf(site, 1);
    }
    if (body.is(site.node(), Ops.ARGUMENT)) {
      return run.callersOf(body).stream()
          .flatMap(
              call ->
                  inputAt(
                      call,
                      body.position(site.node())
                          + Functions.firstArgumentSlot(call.body(), call.node())))
          .toList();
    }
    if (body.is(site.node(), Ops.ANY_IDENTITY) || body.is(site.node(), Ops.WHILE)) {
      return inputAt(site, port).toList();
    }
    GraphFunction callee = body.callee(site.node());
    int[] results = callee == null ? new int[0] : callee.body().results();
    return callee != null && port < results.length
        ? List.of(new Handle(callee.body(), Output.of(results[port])))
        : List.of();
  }

  private static Stream<Handle> inputAt(Site site, int slot) {
    return slot < site.body().dataInputCount(site.node())
        ? Stream.of(new Handle(site.body(), site.body().input(site.node(), slot)))
        : Stream.empty();
  }
}
