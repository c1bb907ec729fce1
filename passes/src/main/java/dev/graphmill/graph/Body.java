package dev.graphmill.graph;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.OpTable;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanIndex;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * The top level of a graph, or one function, as columns. A node is an index.
 *
 * <p>The file's nodes come first, in stored order. Stand-ins follow for a function's arguments and
 * results, and for the targets of dangling inputs (see {@link Ops#ARGUMENT}), so that every edge
 * runs between two indices. Nodes that passes add come last. Indices never change.
 */
public final class Body {
  public static final int NONE = -1;

  /** The port of a control edge. */
  public static final int CONTROL = -1;

  /** Ports from here on stand for an output that only its text names; see {@link Ports}. */
  static final int FIRST_NAMED_PORT = 1 << 30;

  private static final int[] NO_NODES = {};
  private static final FactKey<int[]> ORDER = FactKey.untilEdited();

  final NodeColumns nodes;
  final List<Span> namedPorts = new ArrayList<>(0);
  final IntList arguments = new IntList(1);
  final IntList results = new IntList(1);
  final IntList controlResults = new IntList(1);
  final int storedNodes;

  /** Where this body would start if all were numbered through, with room to grow between them. */
  final int offset;

  EdgeColumns edges = new EdgeColumns(0, 0, 0);
  SpanIndex nameIndex;
  @Nullable GraphFunction function;
  int firstDuplicate = NONE;
  int firstMisordered = NONE;
  int liveNodes;
  int version;

  boolean rewritable = true;

  /** Their lists are tidied when next read, so that removing many takes linear time. */
  boolean hasRemovedStandIns;

  final Journal journal = new Journal(this);

  private final Graph graph;
  private FactCache.@Nullable Shelf shelf;

  Body(Graph graph, NodeColumns nodes) {
    this.graph = graph;
    this.nodes = nodes;
    this.storedNodes = nodes.size;
    this.liveNodes = nodes.size;
    this.offset = graph.nextOffset;
    graph.nextOffset += nodes.ops.length + nodes.ops.length / 2;
    this.nameIndex = new SpanIndex(nodes.names, 0);
  }

  public Graph graph() {
    return graph;
  }

  /** The function that this is the body of; null for the top level. */
  public @Nullable GraphFunction function() {
    return function;
  }

  /** Empty for the top level. */
  public String functionName() {
    return function == null ? "" : function.name();
  }

  /** False for a function whose types or input counts depend on its caller. Passes skip it. */
  public boolean isRewritable() {
    return rewritable;
  }

  /** Grows with every edit. */
  public int version() {
    return version;
  }

  public Journal journal() {
    return journal;
  }

  /** One more than the largest index: the length of a side array. */
  public int size() {
    return nodes.size;
  }

  /** How many nodes would be written. */
  public int nodeCount() {
    return liveNodes;
  }

  /** Whether the index is a node or a stand-in that has not been removed. */
  public boolean isLive(int node) {
    return nodes.ops[node] != NodeColumns.REMOVED;
  }

  /** Whether the index is a node that would be written. */
  public boolean isNode(int node) {
    return isLive(node) && !OpTable.isPseudo(nodes.ops[node]);
  }

  /** The nodes that would be written, ascending. */
  public int[] nodes() {
    graph.spend(nodes.size);
    int[] found = new int[liveNodes];
    for (int node = 0, count = 0; count < found.length; node++) {
      if (isNode(node)) {
        found[count++] = node;
      }
    }
    return found;
  }

  /** A snapshot, ascending. */
  public int[] nodesWithOp(OpSet family) {
    if (!nodes.mayHave(family)) {
      return NO_NODES;
    }
    graph.spend(nodes.size);
    IntList found = new IntList();
    int[] ops = nodes.ops;
    for (int node = 0, size = nodes.size; node < size; node++) {
      if (family.contains(ops[node])) {
        found.add(node);
      }
    }
    return found.toArray();
  }

  public boolean hasOp(OpSet family) {
    if (!nodes.mayHave(family)) {
      return false;
    }
    graph.spend(nodes.size);
    for (int node = 0; node < nodes.size; node++) {
      if (family.contains(nodes.ops[node])) {
        return true;
      }
    }
    return false;
  }

  /**
   * Every live index, stand-ins included, producers first, with back edges set aside. The array is
   * shared until the next edit: do not change it.
   *
   * @throws GraphException if another cycle remains
   */
  public int[] topologicalOrder() {
    return graph.facts().get(ORDER, this, stale -> TopologicalOrder.of(this));
  }

  FactCache.Shelf shelf() {
    if (shelf == null) {
      shelf = new FactCache.Shelf();
    }
    return shelf;
  }

  /** Whether an edge between these nodes closes a v1 loop. */
  public boolean isBackEdge(int producer, int consumer) {
    return is(producer, Ops.NEXT_ITERATION) && is(consumer, Ops.MERGE);
  }

  /** The stand-ins for a function's arguments, in the signature's order. */
  public int[] arguments() {
    return live(arguments).toArray();
  }

  /** The stand-ins for a function's results, in the signature's order. */
  public int[] results() {
    return live(results).toArray();
  }

  public int[] controlResults() {
    return live(controlResults).toArray();
  }

  /** Which of the function's arguments, or which of its results, a stand-in is. */
  public int position(int standIn) {
    return live(is(standIn, Ops.ARGUMENT) ? arguments : results).binarySearch(standIn);
  }

  private IntList live(IntList standIns) {
    if (hasRemovedStandIns) {
      hasRemovedStandIns = false;
      List.of(arguments, results, controlResults).forEach(list -> list.retain(this::isLive));
    }
    graph.spend(1);
    return standIns;
  }

  /** False for a removed node. */
  public boolean is(int node, OpSet family) {
    return family.contains(nodes.ops[node]);
  }

  public int opId(int node) {
    return nodes.ops[node];
  }

  public Op op(int node) {
    graph.spend(1);
    return graph.ops.get(nodes.ops[node]);
  }

  public String opName(int node) {
    return op(node).name();
  }

  public String name(int node) {
    graph.spend(1);
    return nodes.names.get(node).text();
  }

  /** Whether the file gives two nodes one name. */
  public boolean hasDuplicateNames() {
    return firstDuplicate != NONE;
  }

  public Span nameBytes(int node) {
    return nodes.names.get(node);
  }

  /** The node or argument of this name, or {@link #NONE}. */
  public int find(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    int node = nameIndex.get(bytes, 0, bytes.length);
    return node == NONE || is(node, Ops.MISSING) ? NONE : node;
  }

  public String device(int node) {
    return graph.devices.text(nodes.devices[node]);
  }

  /** Equal for equal device strings throughout the graph; 0 for none. */
  public int deviceId(int node) {
    return nodes.devices[node];
  }

  public Attrs attrs(int node) {
    graph.spend(1);
    return graph.facts().attrs(this, node);
  }

  /** The size of the node as it was read or last given attributes, in bytes, with its value. */
  public int storedSize(int node) {
    return (int)
        Math.min(
            Integer.MAX_VALUE,
            nodes.defs.get(node).length() + graph.externalValues().bytesOf(this, node));
  }

  /** Data and control inputs together. The data inputs have the first slots. */
  public int inputCount(int node) {
    return edges.rowSize[node];
  }

  public int dataInputCount(int node) {
    return edges.dataCount[node];
  }

  /** The first node that the file gives a control input before a data input, or {@link #NONE}. */
  public int firstWithMisorderedInputs() {
    return firstMisordered;
  }

  /** Whether some input names an output that has no index, as those of an unknown op have not. */
  public boolean readsOutputsByName() {
    return !namedPorts.isEmpty();
  }

  public boolean hasControlInputs(int node) {
    return inputCount(node) > dataInputCount(node);
  }

  public int inputNode(int node, int slot) {
    return edges.producers[edge(node, slot)];
  }

  /** The producer's output index, or {@link #CONTROL}. */
  public int inputPort(int node, int slot) {
    return edges.ports[edge(node, slot)];
  }

  public Output input(int node, int slot) {
    int edge = edge(node, slot);
    return new Output(edges.producers[edge], edges.ports[edge]);
  }

  public List<Output> dataInputs(int node) {
    List<Output> inputs = new ArrayList<>(dataInputCount(node));
    for (int slot = 0; slot < dataInputCount(node); slot++) {
      inputs.add(input(node, slot));
    }
    return inputs;
  }

  public int[] controlInputs(int node) {
    int start = edges.rowStart[node];
    return !hasControlInputs(node)
        ? NO_NODES
        : Arrays.copyOfRange(
            edges.producers, start + dataInputCount(node), start + inputCount(node));
  }

  int edge(int node, int slot) {
    graph.spend(1);
    return edges.rowStart[node] + Objects.checkIndex(slot, edges.rowSize[node]);
  }

  /**
   * Starts a walk over the edges that leave a node, control edges and function results included:
   * {@code for (int use = firstUse(n); use != NONE; use = nextUse(use))}. Any edit ends the walk;
   * to edit as you go, take {@link #consumers} first.
   */
  public int firstUse(int node) {
    return edges.firstUse(node);
  }

  public int nextUse(int use) {
    graph.spend(1);
    return edges.nextUse(use);
  }

  public int useCount(int node) {
    return edges.useCount(node);
  }

  public int useConsumer(int use) {
    return edges.consumer(use);
  }

  /** The output that the edge reads, or {@link #CONTROL}. */
  public int usePort(int use) {
    return edges.ports[use];
  }

  /** The consumer's input slot. */
  public int useSlot(int use) {
    return use - edges.rowStart[edges.consumer(use)];
  }

  /** A snapshot of the nodes with a data or control edge from this one, ascending, each once. */
  public int[] consumers(int node) {
    IntList found = new IntList(useCount(node));
    for (int use = firstUse(node); use != NONE; use = nextUse(use)) {
      found.add(useConsumer(use));
    }
    return found.toSortedSet();
  }

  /** Whether some edge leaves this port, which may be {@link #CONTROL}. */
  public boolean isUsed(int node, int port) {
    for (int use = firstUse(node); use != NONE; use = nextUse(use)) {
      if (usePort(use) == port) {
        return true;
      }
    }
    return false;
  }

  /** {@link #NONE} for an unknown op. */
  public int outputCount(int node) {
    return Ports.outputCount(this, node);
  }

  /** With its reference, if it has one. {@code DT_INVALID} when it is not known. */
  public DataType outputType(int node, int port) {
    return Ports.outputType(this, node, port);
  }

  public DataType outputType(Output output) {
    return outputType(output.node(), output.port());
  }

  /** Whether the tensor is, or for an unknown op may be, a reference to a variable's buffer. */
  public boolean mayBeRef(Output output) {
    OpSignature signature = op(output.node()).signature();
    if (signature == null) {
      return !is(output.node(), Ops.ARGUMENT) || Types.isRef(outputType(output));
    }
    return signature.hasRefOutputs() && Types.isRef(outputType(output));
  }

  /** The function that a partitioned call, or a node with a function's name as its op, runs. */
  public @Nullable GraphFunction callee(int node) {
    if (is(node, Ops.PARTITIONED_CALL)) {
      return graph.function(attrs(node).functionName("f"));
    }
    return OpTable.isOwn(nodes.ops[node]) && isLive(node) ? graph.function(opName(node)) : null;
  }

  /** The node's name in quotes, and its function's, for a message. */
  public String describe(int node) {
    return "\"" + name(node) + "\"" + (function == null ? "" : " in function " + function.name());
  }
}
