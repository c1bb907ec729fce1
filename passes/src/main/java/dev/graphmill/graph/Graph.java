package dev.graphmill.graph;

import dev.graphmill.limits.Deadline;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.ops.OpTable;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.FunctionDefLibrary;
import org.tensorflow.proto.GraphDef;

/**
 * A GraphDef as columns over its own bytes. Parsing reads the nodes; edges are resolved when a body
 * is first asked for, so counting ops never pays for them. Not for use by two threads.
 */
public final class Graph {
  private static final FactKey<WireWriter> SERIALIZED = FactKey.untilEdited();

  /** In nodes and edges visited: a few milliseconds. */
  private static final int WORK_BETWEEN_CHECKS = 1 << 16;

  final Span stored;
  final OpTable ops = new OpTable();
  final Devices devices = new Devices();
  final List<GraphFunction> functions = new ArrayList<>();
  final Body top;

  /** The library's fields other than its functions: gradients, and fields we do not know. */
  WireWriter libraryRest = new WireWriter();

  /** The graph's fields other than its nodes and library. */
  final WireWriter rest = new WireWriter();

  boolean hasLibrary;
  int producer;
  long editCount;
  int nextOffset;
  @Nullable String duplicateFunction;

  private final GraphCounts counts;
  private final Map<String, GraphFunction> functionsByName = new HashMap<>();
  private @Nullable List<GraphFunction> sortedFunctions;
  private @Nullable List<Linker> unlinked;
  private @Nullable List<Body> bodies;
  private long earlierWork;
  private int workUntilCheck = WORK_BETWEEN_CHECKS;
  private final FactCache facts = new FactCache(this);
  private @Nullable ExternalValues externalValues;

  private Graph(Span stored) {
    this.stored = stored;
    GraphParser parser = new GraphParser(this, stored);
    top = parser.parseGraph(stored);
    counts = parser.counts();
    unlinked = parser.linkers();
  }

  /**
   * Reads a serialized GraphDef. The graph keeps the bytes and never changes them.
   *
   * @throws WireException if they are not one
   */
  public static Graph parse(Span graphDef) {
    return new Graph(graphDef);
  }

  public static Graph of(GraphDef graphDef) {
    return parse(Span.of(graphDef.toByteArray()));
  }

  /** The bytes that the graph was parsed from, whatever has been edited since. */
  public Span stored() {
    return stored;
  }

  public GraphCounts storedCounts() {
    return counts;
  }

  public OpTable ops() {
    return ops;
  }

  /** The GraphDef version of the writer; 0 when unset. */
  public int producer() {
    return producer;
  }

  public Body top() {
    link();
    return top;
  }

  /** A snapshot, sorted by name. */
  public List<GraphFunction> functions() {
    link();
    if (sortedFunctions == null) {
      sortedFunctions =
          functionsByName.values().stream()
              .sorted(Comparator.comparing(GraphFunction::name))
              .toList();
    }
    return sortedFunctions;
  }

  public @Nullable GraphFunction function(String name) {
    link();
    return functionsByName.get(name);
  }

  /** A snapshot in visit order: the top level, then the functions by name. */
  public List<Body> bodies() {
    if (bodies == null) {
      bodies =
          Stream.concat(Stream.of(top()), functions().stream().map(GraphFunction::body)).toList();
    }
    return bodies;
  }

  /** The library without its functions: which function is the gradient of which. */
  public FunctionDefLibrary gradients() {
    return Span.of(libraryRest.toArray()).parse(FunctionDefLibrary.parser());
  }

  /** Replaces what {@link #gradients} gives. Passes go through the rewriter. */
  public void setGradients(FunctionDefLibrary withoutFunctions) {
    libraryRest = new WireWriter().raw(Span.of(withoutFunctions.toByteArray()));
    editCount++;
  }

  /** The GraphDef without its nodes and library: versions and debug information. */
  public GraphDef header() {
    return Span.of(rest.toArray()).parse(GraphDef.parser());
  }

  /** Nodes now, function bodies included. */
  public long nodeCount() {
    long count = top.nodeCount();
    for (GraphFunction function : functions) {
      count += function.body.nodeCount();
    }
    return count;
  }

  /** The ops in use now. Registered ops come first, by name. */
  public List<OpCount> opCounts() {
    int[] atTop = new int[ops.size()];
    int[] inFunctions = new int[ops.size()];
    countOps(top, atTop);
    for (GraphFunction function : functions) {
      countOps(function.body, inFunctions);
    }
    List<OpCount> found = new ArrayList<>();
    for (int op = OpTable.MISSING + 1; op < atTop.length; op++) {
      if ((atTop[op] | inFunctions[op]) != 0) {
        found.add(new OpCount(ops.get(op).name(), atTop[op], inFunctions[op]));
      }
    }
    return found;
  }

  private static void countOps(Body body, int[] countByOp) {
    int[] ops = body.nodes.ops;
    for (int node = 0; node < body.nodes.size; node++) {
      if (ops[node] != NodeColumns.REMOVED) {
        countByOp[ops[node]]++;
      }
    }
  }

  /** Grows with every edit of a body or the library. */
  public long editCount() {
    return editCount;
  }

  public boolean isEdited() {
    return editCount > 0;
  }

  /** The graph as it is now; the stored bytes themselves if nothing was edited. */
  public WireWriter serialize() {
    return facts.get(
        SERIALIZED, stale -> isEdited() ? GraphWriter.graph(this) : new WireWriter().raw(stored));
  }

  /** The graph as a generated message. This copies it. */
  public GraphDef toProto() {
    return Span.of(serialize().toArray()).parse(GraphDef.parser());
  }

  /** Adds a function under a name that must be free. Passes go through the rewriter. */
  public GraphFunction addFunction(FunctionDef definition) {
    String name = definition.getSignature().getName();
    if (function(name) != null) {
      throw new IllegalArgumentException("The function name " + name + " is taken");
    }
    Span bytes = Span.of(definition.toByteArray());
    GraphParser parser = new GraphParser(this, bytes);
    GraphFunction function = parser.parseFunction(bytes);
    functions.add(function);
    bodies = null;
    register(function);
    parser.linkers().forEach(Linker::link);
    editCount++;
    return function;
  }

  /** Removes functions that nothing refers to any more. */
  public void removeFunctions(Collection<GraphFunction> unwanted) {
    Set<GraphFunction> removed = new HashSet<>(unwanted);
    functions.removeAll(removed);
    for (GraphFunction function : removed) {
      functionsByName.remove(function.name());
      sortedFunctions = null;
      bodies = null;
      ops.defineFunction(function.name(), () -> null);
      editCount++;
    }
  }

  /** Replaces a header. The name stays, and the caller keeps arguments and results in step. */
  public void setHeader(GraphFunction function, FunctionDef header) {
    function.setHeader(header);
    ops.defineFunction(function.name(), function::signature);
    editCount++;
  }

  /** The id for a new node's op, which may be a function that no node has called by name yet. */
  int opId(String name) {
    Op registered = OpCatalogue.named(name);
    if (registered != null) {
      return registered.id();
    }
    int id = ops.intern(Span.of(name));
    GraphFunction function = ops.get(id).signature() == null ? function(name) : null;
    if (function != null) {
      ops.defineFunction(name, function::signature);
    }
    return id;
  }

  /**
   * Counts work towards the next look at the {@link Deadline}. Reading and editing a body come
   * through here, so the time limit stops a pass that never thinks of it, a plugin's too.
   */
  void spend(int work) {
    workUntilCheck -= work;
    if (workUntilCheck < 0) {
      earlierWork += WORK_BETWEEN_CHECKS - workUntilCheck;
      workUntilCheck = WORK_BETWEEN_CHECKS;
      Deadline.check();
    }
  }

  /** Grows by one for each node or edge that is read or edited. */
  public long visits() {
    return earlierWork - workUntilCheck;
  }

  /** The values of large constants, while passes work on a model with many weights. */
  public ExternalValues externalValues() {
    if (externalValues == null) {
      externalValues = new ExternalValues();
    }
    return externalValues;
  }

  /** What has been worked out about this graph. */
  public FactCache facts() {
    return facts;
  }

  private void link() {
    List<Linker> linkers = unlinked;
    if (linkers != null) {
      unlinked = null;
      functions.forEach(this::register);
      linkers.forEach(Linker::link);
    }
  }

  private void register(GraphFunction function) {
    sortedFunctions = null;
    GraphFunction earlier = functionsByName.putIfAbsent(function.name(), function);
    if (earlier == null) {
      ops.defineFunction(function.name(), function::signature);
    } else {
      duplicateFunction = function.name();
    }
  }
}
