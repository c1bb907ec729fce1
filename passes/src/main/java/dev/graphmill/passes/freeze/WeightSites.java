package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.weights.Decoders;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.ExternalValues;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.io.checkpoint.StoredTensor;
import dev.graphmill.ops.Ops;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.BundleEntryProto;

/** Finds the nodes that give large weights. Equal weights are one {@link LargeWeight}. */
final class WeightSites {
  private final Map<ExternalValues.Value, StoredTensor> byValue = new IdentityHashMap<>();
  private final Map<BundleEntryProto, List<StoredTensor>> byChecksum = new HashMap<>();

  private Set<LargeWeight> constants = Set.of();

  void keepAsConstants(Set<LargeWeight> weights) {
    constants = weights;
  }

  /** Those of a body's sites that are to read a variable. */
  SortedMap<Integer, LargeWeight> toPlace(Rewriter rewriter) {
    SortedMap<Integer, LargeWeight> sites = in(rewriter);
    sites
        .entrySet()
        .removeIf(
            site -> constants.contains(site.getValue()) || isInFrame(rewriter, site.getKey()));
    return sites;
  }

  /** By node: a Const, or the call that decodes one and is all that reads it. */
  SortedMap<Integer, LargeWeight> in(Rewriter rewriter) {
    Body body = rewriter.body();
    SortedMap<Integer, LargeWeight> sites = new TreeMap<>();
    for (int node : body.nodesWithOp(Ops.CONST)) {
      StoredTensor stored = storedAt(body, node);
      if (stored == null || rewriter.isFed(node)) {
        continue;
      }
      int reader = soleReader(rewriter, node);
      if (reader != Body.NONE && body.is(reader, Ops.IDENTITY)) {
        reader = soleReader(rewriter, reader);
      }
      if (reader != Body.NONE && Decoders.isDecoder(body, reader) && !rewriter.isFed(reader)) {
        sites.put(reader, new LargeWeight(stored, requireNonNull(body.callee(reader)).name()));
      } else {
        sites.put(node, new LargeWeight(stored, null));
      }
    }
    return sites;
  }

  private static int soleReader(Rewriter rewriter, int node) {
    Body body = rewriter.body();
    return rewriter.hasSoleConsumer(node) && rewriter.canRemove(node)
        ? body.useConsumer(body.firstUse(node))
        : Body.NONE;
  }

  /** Null unless the node is a Const whose value is outside the graph. */
  @Nullable StoredTensor storedAt(Body body, int node) {
    ExternalValues.Value value = body.graph().externalValues().of(body, node);
    return value == null ? null : byValue.computeIfAbsent(value, this::firstEqualTo);
  }

  private StoredTensor firstEqualTo(ExternalValues.Value value) {
    StoredTensor stored = ((StoredTensor) value.source()).reshape(value.shape());
    List<StoredTensor> alike =
        byChecksum.computeIfAbsent(stored.entry(), unused -> new ArrayList<>());
    for (StoredTensor earlier : alike) {
      if (earlier.hasSameValueAs(stored)) {
        return earlier;
      }
    }
    alike.add(stored);
    return stored;
  }

  /** Makes a site another op. The nodes that only it read go, and it waits for what they did. */
  static void redefine(Rewriter rewriter, int site, NodeSpec spec) {
    Body body = rewriter.body();
    List<Integer> before = behind(body, site);
    before.forEach(node -> spec.controls(body.controlInputs(node)));
    rewriter.unreviewed().redefine(site, spec);
    before.forEach(rewriter::remove);
  }

  /** Whether a site is in a TensorFlow 1 loop, where no node from outside can be read. */
  private static boolean isInFrame(Rewriter rewriter, int site) {
    Body body = rewriter.body();
    return body.hasOp(Ops.ENTER)
        && Stream.concat(Stream.of(site), behind(body, site).stream())
            .flatMapToInt(node -> Arrays.stream(body.controlInputs(node)))
            .anyMatch(rewriter.graph().effects().of(body)::deliversIntoLoop);
  }

  /** Whether a node with inputs is in a TensorFlow 1 loop. */
  static boolean readsFromFrame(Rewriter rewriter, int node) {
    Body body = rewriter.body();
    return body.hasOp(Ops.ENTER)
        && body.inputCount(node) > 0
        && rewriter.graph().effects().of(body).deliversIntoLoop(body.inputNode(node, 0));
  }

  private static List<Integer> behind(Body body, int site) {
    List<Integer> nodes = new ArrayList<>();
    for (int node = site; body.dataInputCount(node) > 0; ) {
      node = body.inputNode(node, 0);
      nodes.add(node);
    }
    return nodes;
  }
}
