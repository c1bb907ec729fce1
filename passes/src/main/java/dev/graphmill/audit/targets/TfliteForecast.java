package dev.graphmill.audit.targets;

import static org.tensorflow.proto.DataType.DT_INT32;
import static org.tensorflow.proto.DataType.DT_INT64;
import static org.tensorflow.proto.DataType.DT_STRING;

import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.tables.Subject;
import dev.graphmill.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

/**
 * What keeps a model from converting to TFLite's builtin ops. Most ops are looked up in the sweep.
 * Those on variables, tables and lists cannot be tried alone, and have their rules here.
 */
public final class TfliteForecast {
  /**
   * A node that does not convert.
   *
   * @param detail why, as a phrase after the op's name; empty if the op never converts
   */
  public record Obstacle(Site site, String detail) {}

  private static final Set<List<DataType>> TABLE_TYPES =
      Set.of(List.of(DT_STRING, DT_INT64), List.of(DT_INT64, DT_STRING));

  /** The lists whose elements get a shape from what is written to them. */
  private final Set<Site> shapedLists = new HashSet<>();

  /** If these state no rank, the converter computes their shape from an item of the same body. */
  private final Set<Site> listsSetInPlace = new HashSet<>();

  private TfliteForecast(List<KeptNode> nodes) {
    for (KeptNode node : nodes) {
      Site list = node.input(0).origin();
      boolean sets = node.op().equals("TensorListSetItem");
      if (list != null && (sets || node.op().equals("TensorListPushBack"))) {
        if (node.input(sets ? 2 : 1).shape().isStatic()) {
          shapedLists.add(list);
        } else if (sets && list.body() == node.site().body()) {
          listsSetInPlace.add(list);
        }
      }
    }
  }

  /** None if the model converts without Flex. */
  public static List<Obstacle> obstacles(Subject subject) {
    List<KeptNode> nodes = ConverterView.keptNodes(subject);
    TfliteForecast forecast = new TfliteForecast(nodes);
    List<Obstacle> obstacles = new ArrayList<>();
    for (KeptNode node : nodes) {
      String detail = forecast.faultOf(node);
      if (detail != null) {
        obstacles.add(new Obstacle(node.site(), detail));
      }
    }
    return obstacles.stream().distinct().toList();
  }

  private @Nullable String faultOf(KeptNode node) {
    Site site = node.site();
    Attrs attrs = node.attrs();
    if (site.body().is(site.node(), Ops.PLACEHOLDER)
        || site.body().is(site.node(), Ops.V1_CONTROL_FLOW)) {
      return null;
    }
    return switch (node.op()) {
      case "_Arg",
          "_Retval",
          "If",
          "StatelessIf",
          "VarHandleOp",
          "ReadVariableOp",
          "AssignVariableOp",
          "LookupTableFindV2",
          "LookupTableImportV2",
          "LookupTableSizeV2",
          "InitializeTableV2",
          "TensorListFromTensor",
          "TensorListStack",
          "TensorListLength",
          "TensorListPushBack",
          "TensorListResize" ->
          null;
      case "Erf", "Erfc" -> GeluPattern.surrounds(site) ? null : "";
      case "AssignAddVariableOp" -> faultAs("AddV2", attrs.type("dtype"));
      case "AssignSubVariableOp" -> faultAs("Sub", attrs.type("dtype"));
      case "ResourceGather" ->
          faultAs("GatherV2", attrs.type("dtype"), attrs.type("Tindices"), DT_INT32);
      case "ResourceScatterUpdate" ->
          faultAs("TensorScatterUpdate", attrs.type("dtype"), attrs.type("Tindices"));
      case "ResourceScatterAdd" ->
          faultAs("TensorScatterAdd", attrs.type("dtype"), attrs.type("Tindices"));
      case "HashTableV2" -> {
        List<DataType> types = List.of(attrs.type("key_dtype"), attrs.type("value_dtype"));
        yield TABLE_TYPES.contains(types) ? null : on(types);
      }
      case "InitializeTableFromTextFileV2" ->
          attrs.integer("key_index") < 0 && attrs.integer("value_index") < 0
              ? null
              : " with columns";
      case "TensorListGetItem" -> faultAs("Gather", attrs.type("element_dtype"), DT_INT32);
      case "TensorListSetItem" ->
          attrs.bool("resize_if_index_out_of_bounds")
              ? " on a list that grows"
              : faultAs("Slice", attrs.type("element_dtype"), DT_INT32);
      case "TensorListReserve", "EmptyTensorList" -> faultOfNewList(node);
      default -> faultInSweep(node);
    };
  }

  /** The converter turns a list into one tensor, so it must know the size of an element. */
  private @Nullable String faultOfNewList(KeptNode node) {
    DataType type = node.attrs().type("element_dtype");
    Tensor shape = node.input(0).value();
    if (type == DT_STRING) {
      return on(List.of(type));
    }
    boolean shaped =
        shape == null
            || !Types.isIndex(shape.dtype())
            || Arrays.stream(shape.toLongs()).allMatch(size -> size >= 0)
            || shapedLists.contains(node.site())
            || (shape.rank() == 0 && listsSetInPlace.contains(node.site()));
    return shaped ? null : " with elements of unknown shape";
  }

  /** For an op that the converter rewrites as another. */
  private static @Nullable String faultAs(String op, DataType... types) {
    TfliteSweep.Outcome outcome = TfliteSweep.of(op, List.of(types));
    return outcome != null && outcome.builtin() ? null : on(List.of(types[0]));
  }

  private static @Nullable String faultInSweep(KeptNode node) {
    OpSignature signature = node.site().body().op(node.site().node()).signature();
    if (signature == null) {
      return "";
    }
    OpDef definition = signature.def();
    List<DataType> types =
        definition.getAttrList().stream()
            .filter(attr -> attr.getType().equals("type"))
            .map(attr -> node.attrs().type(attr.getName()))
            .toList();
    TfliteSweep.Outcome outcome = TfliteSweep.of(node.op(), types);
    List<String> exceptions = new ArrayList<>(outcome == null ? List.of() : outcome.exceptions());
    if (!exceptions.isEmpty()) {
      exceptions.retainAll(TfliteTraits.of(node, definition));
    }
    if (outcome != null && outcome.builtin()) {
      return exceptions.isEmpty() ? null : " with " + String.join(", ", exceptions);
    }
    if (!exceptions.isEmpty()) {
      return null;
    }
    return TfliteSweep.convertsAny(node.op()) ? on(types) : "";
  }

  private static String on(List<DataType> types) {
    return types.stream()
        .map(type -> String.valueOf(Types.name(type)))
        .distinct()
        .collect(Collectors.joining(" and ", " on ", ""));
  }
}
