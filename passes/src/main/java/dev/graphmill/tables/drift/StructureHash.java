package dev.graphmill.tables.drift;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Ports;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.NameAttrList;

/**
 * A hash of what a graph computes with: its ops, attributes and edges. Names, node order, devices,
 * annotations and weights do not count; small integer constants, such as axes and shapes, do.
 */
final class StructureHash {
  private static final Set<String> NAMING_ATTRS =
      Set.of(
          "shared_name",
          "container",
          "frame_name",
          "debug_name",
          "var_name",
          "message",
          "metadata",
          "config_proto");

  private static final int LARGEST_STRUCTURAL_CONSTANT = 128;
  private static final AttrsKey<Long> LABEL = AttrsKey.besidesAnnotations();
  private static final long MIX = 0x9E3779B97F4A7C15L;

  private final Map<String, Long> hashOfFunction = new HashMap<>();

  /** Of the attribute values that name no function, and have to be encoded again. */
  private final Map<Span, Long> hashOfValue = new HashMap<>();

  private StructureHash() {}

  /** 32 hexadecimal digits; null for a graph with a cycle that is no loop. */
  static @Nullable String of(Graph graph) {
    StructureHash hasher = new StructureHash();
    try {
      Set<GraphFunction> functions = new LinkedHashSet<>(CallGraph.of(graph).calleesFirst());
      Set<GraphFunction> acyclic = Set.copyOf(functions);
      functions.addAll(graph.functions());
      long[] ofFunctions = new long[functions.size()];
      int done = 0;
      for (GraphFunction function : functions) {
        long hash = Arrays.stream(hasher.hashesOf(function.body())).sum();
        ofFunctions[done++] = hash;
        if (acyclic.contains(function)) {
          hasher.hashOfFunction.put(function.name(), hash);
        }
      }
      long[] ofTop = hasher.hashesOf(graph.top());
      long[] parts = Arrays.copyOf(ofTop, ofTop.length + done);
      System.arraycopy(ofFunctions, 0, parts, ofTop.length, done);
      return Digests.ofUnordered(parts);
    } catch (GraphException fault) {
      if (fault.code() != ErrorCode.CYCLE) {
        throw fault;
      }
      return null;
    }
  }

  /**
   * One hash per node, which covers the node, everything that it depends on and everything that
   * depends on it.
   */
  private long[] hashesOf(Body body) {
    int[] order = body.topologicalOrder();
    long[] upstream = new long[body.size()];
    for (int[] standIns : List.of(body.arguments(), body.results())) {
      for (int slot = 0; slot < standIns.length; slot++) {
        upstream[standIns[slot]] += slot;
      }
    }
    for (int node : order) {
      upstream[node] = withInputs(body, node, upstream);
    }
    long[] downstream = new long[body.size()];
    for (int merge : body.nodesWithOp(Ops.MERGE)) {
      passToProducers(body, merge, mix(upstream[merge], 0), downstream, true);
    }
    long[] hashes = new long[order.length];
    for (int index = order.length - 1; index >= 0; index--) {
      int node = order[index];
      hashes[index] = mix(upstream[node], downstream[node]);
      passToProducers(body, node, hashes[index], downstream, false);
    }
    return hashes;
  }

  private long withInputs(Body body, int node, long[] upstream) {
    long hash = upstream[node] + label(body, node);
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      int producer = body.inputNode(node, slot);
      hash += mix(edge(body, node, slot), body.isBackEdge(producer, node) ? 0 : upstream[producer]);
    }
    return mix(hash, 1);
  }

  /** Adds a node's hash to what its producers have downstream, by its back edges or the others. */
  private static void passToProducers(
      Body body, int node, long hash, long[] downstream, boolean byBackEdges) {
    for (int slot = 0; slot < body.inputCount(node); slot++) {
      int producer = body.inputNode(node, slot);
      if (body.isBackEdge(producer, node) == byBackEdges) {
        downstream[producer] += mix(edge(body, node, slot), hash);
      }
    }
  }

  private static long edge(Body body, int node, int slot) {
    int port = body.inputPort(node, slot);
    return port == Body.CONTROL ? -1 : mix(slot, Ports.isIndex(port) ? port : 0);
  }

  /** A function's hash is known only after a while, so the label of a call is not kept. */
  private long label(Body body, int node) {
    Attrs attrs = body.attrs(node);
    boolean mayBeCall = body.isNode(node) && !body.op(node).isRegistered();
    return !mayBeCall && !attrs.namesFunctions()
        ? attrs.remember(LABEL, same -> label(body, node, attrs))
        : label(body, node, attrs);
  }

  private long label(Body body, int node, Attrs attrs) {
    boolean callsByName = body.graph().function(body.opName(node)) != null;
    long hash =
        callsByName
            ? hashOfFunction.getOrDefault(body.opName(node), 0L)
            : mix(body.opName(node).hashCode(), 2);
    if (body.is(node, Ops.CONST)) {
      Tensor small =
          Types.isIndex(attrs.type("dtype"))
              ? attrs.tensor("value", LARGEST_STRUCTURAL_CONSTANT)
              : null;
      long values = small == null ? 0 : Arrays.hashCode(small.toLongs());
      return mix(mix(attrs.type("dtype").getNumber(), Shape.ofConstant(attrs).hashCode()), values);
    }
    OpSignature signature = body.op(node).signature();
    long[] sum = {hash};
    attrs.forEachBesidesAnnotations(
        (name, value) -> {
          // An exporter may strip the attributes that have their default value.
          if (!NAMING_ATTRS.contains(name)
              && (signature == null || !value.equals(signature.defaultOf(name)))) {
            sum[0] += mix(name.hashCode(), hashOf(value));
          }
        });
    return sum[0];
  }

  private long hashOf(Span serialized) {
    if (hasOneSpelling(serialized)) {
      return Arrays.hashCode(serialized.toArray());
    }
    Long known = hashOfValue.get(serialized);
    if (known != null) {
      return known;
    }
    AttrValue value = serialized.parse(AttrValue.parser());
    List<NameAttrList> functions =
        value.hasFunc() ? List.of(value.getFunc()) : value.getList().getFuncList();
    if (functions.isEmpty()) {
      long hash = Arrays.hashCode(value.toByteArray());
      hashOfValue.put(serialized, hash);
      return hash;
    }
    long hash = 0;
    for (NameAttrList function : functions) {
      hash = mix(hash, hashOfFunction.getOrDefault(function.getName(), 0L));
    }
    return hash;
  }

  /**
   * A small number or a short text is hashed as it is stored. Anything else is encoded again first.
   */
  private static boolean hasOneSpelling(Span value) {
    if (value.length() < 2) {
      return false;
    }
    int second = value.data()[value.start() + 1];
    return switch (value.data()[value.start()]) {
      case AttrValue.TYPE_FIELD_NUMBER << 3, AttrValue.I_FIELD_NUMBER << 3 -> value.length() == 2;
      case AttrValue.B_FIELD_NUMBER << 3 -> value.length() == 2 && second <= 1;
      case AttrValue.S_FIELD_NUMBER << 3 | WireReader.BYTES -> second == value.length() - 2;
      default -> false;
    };
  }

  private static long mix(long a, long b) {
    long hash = (a * MIX + Long.rotateLeft(b, 29) + 1) * MIX;
    hash = (hash ^ hash >>> 32) * MIX;
    return hash ^ hash >>> 29;
  }
}
