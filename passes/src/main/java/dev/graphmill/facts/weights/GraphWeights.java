package dev.graphmill.facts.weights;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Site;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.Weight;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorDigest;
import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

/**
 * The weights of one graph, as Keras would count them: no optimizer slots, metrics or random state.
 * A graph that has such variables counts only those; any other counts its constants.
 */
public final class GraphWeights {
  /** A weight, and the node that holds it; null for a variable that no node is restored from. */
  public record Held(Weight weight, @Nullable Site site, boolean variable) {}

  /** Beside variables, a smaller constant is not worth listing. */
  private static final int SMALLEST_BESIDE_VARIABLES = 1024;

  private final List<Held> all = new ArrayList<>();
  private final Supplier<@Nullable Checkpoint> checkpoint;
  private final boolean hasVariables;

  /** The checkpoint is asked for only when a variable's values, or its open shape, are needed. */
  public GraphWeights(ModelGraph model, Supplier<@Nullable Checkpoint> checkpoint) {
    this.checkpoint = checkpoint;
    Body top = model.graph().top();
    MetaGraph meta = model.meta();
    RestoredVariables restored = RestoredVariables.bySaver(top, meta);
    if (meta != null && meta.withoutGraph().getObjectGraphDef().getNodesCount() > 0) {
      Map<String, Site> siteOfKey = new HashMap<>();
      restored.keyOfVariable.forEach(
          (node, source) -> {
            if (node != Body.NONE) {
              siteOfKey.put(source.key(), new Site(top, node));
            }
          });
      ObjectVariables.of(meta.withoutGraph().getObjectGraphDef())
          .forEach(variable -> add(variable, "", siteOfKey.get(variable.key())));
    } else {
      NodeVariables.of(top, meta, restored)
          .forEach(
              (node, variable) ->
                  add(
                      variable,
                      restored
                          .keyOfVariable
                          .getOrDefault(node, RestoredVariables.NO_SINGLE_KEY)
                          .slice(),
                      new Site(top, node)));
    }
    hasVariables = !all.isEmpty();
    addConstants(model.graph());
  }

  public List<Held> all() {
    return Collections.unmodifiableList(all);
  }

  public boolean isParameter(Held held) {
    return !held.weight.copy() && held.variable == hasVariables;
  }

  public long parameters() {
    return Weight.parameters(all.stream().filter(this::isParameter).map(Held::weight).toList());
  }

  private void add(Variable variable, String slice, @Nullable Site site) {
    String key = variable.key();
    Shape shape = variable.shape();
    Checkpoint saved = shape.isStatic() ? null : checkpoint.get();
    if (saved != null && saved.entries().containsKey(key)) {
      shape = Shape.of(requireNonNull(saved.entries().get(key)).getShape());
    }
    long bytes = shape.elementCount() * DataTypes.width(variable.type());
    // An entry of another size is not this variable's value.
    Supplier<@Nullable Checkpoint> holder =
        () -> {
          Checkpoint stored = checkpoint.get();
          return stored != null && bytes >= 0 && stored.bytesOf(key, slice) == bytes
              ? stored
              : null;
        };
    Weight.Values values =
        new Weight.Values() {
          @Override
          public @Nullable Tensor read() {
            Checkpoint stored = holder.get();
            return stored == null ? null : stored.read(key, slice);
          }

          @Override
          public @Nullable TensorDigest digest() {
            Checkpoint stored = holder.get();
            if (stored == null) {
              return null;
            }
            return slice.isEmpty() ? stored.digest(key) : TensorDigest.of(stored.read(key, slice));
          }
        };
    String place = key.isEmpty() || !slice.isEmpty() ? variable.name() : key;
    all.add(
        new Held(
            weight(variable.name(), place, variable.type(), shape, values, variable.copy()),
            site,
            true));
  }

  /** A constant that several functions hold, as the traces of one layer do, is one weight. */
  private void addConstants(Graph graph) {
    Map<Span, Body> firstHolder = new HashMap<>();
    for (Body body : graph.bodies()) {
      for (int node : body.nodesWithOp(Ops.CONST)) {
        addConstant(body, node, firstHolder);
      }
    }
  }

  private void addConstant(Body body, int node, Map<Span, Body> firstHolder) {
    Attrs attrs = body.attrs(node);
    DataType type = attrs.type("dtype");
    boolean numeric =
        DataTypes.isFloating(type) || (DataTypes.width(type) == 1 && type != DataType.DT_BOOL);
    Shape shape = numeric ? Shape.ofConstant(attrs) : Shape.UNRANKED;
    if (!shape.isStatic() || shape.rank() == 0) {
      return;
    }
    Span stored = attrs.tensorBytes("value");
    if (!hasVariables || stored.length() >= SMALLEST_BESIDE_VARIABLES) {
      boolean copy =
          !body.graph().functions().isEmpty()
              && firstHolder.computeIfAbsent(stored, unused -> body) != body;
      String name = body.name(node);
      all.add(
          new Held(
              weight(name, name, type, shape, valuesOf(attrs), copy), new Site(body, node), false));
    }
  }

  private static Weight.Values valuesOf(Attrs constant) {
    return new Weight.Values() {
      @Override
      public @Nullable Tensor read() {
        return ConstantDigest.read(constant);
      }

      @Override
      public @Nullable TensorDigest digest() {
        ConstantDigest digest = ConstantDigest.of(constant);
        return digest == null ? null : digest.values();
      }
    };
  }

  private static Weight weight(
      String name, String key, DataType type, Shape shape, Weight.Values values, boolean copy) {
    long[] dims = shape.hasRank() ? shape.dims() : new long[] {Shape.UNKNOWN};
    long bytes = (long) ((double) Weight.elementsOf(dims) * Math.max(0, DataTypes.width(type)));
    return new Weight(
        Weight.scopeOf(name),
        name,
        key,
        Objects.requireNonNullElse(Types.name(type), "unknown"),
        dims,
        bytes,
        copy,
        values);
  }
}
