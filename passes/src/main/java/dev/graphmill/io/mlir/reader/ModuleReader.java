package dev.graphmill.io.mlir.reader;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Names;
import dev.graphmill.io.MlirSource;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.mlir.syntax.Allowance;
import dev.graphmill.io.mlir.syntax.Attribute;
import dev.graphmill.io.mlir.syntax.Cursor;
import dev.graphmill.io.mlir.syntax.Operation;
import dev.graphmill.io.mlir.syntax.TextPart;
import dev.graphmill.limits.Deadline;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.OpCatalogue;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.FunctionDefLibrary;
import org.tensorflow.proto.GradientDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.VersionDef;

/**
 * Makes one GraphDef of a module: the entry function is its top level, and the others its library.
 */
final class ModuleReader {
  private static final String PREFIX = "tf.";

  final Allowance allowance;
  final AttrReader attrs;

  private final Cursor places;
  private final Map<String, Operation> functions = new LinkedHashMap<>();
  private final Set<String> takenNames = new HashSet<>();
  private final WireWriter library = new WireWriter();
  private final GraphDef.Builder header = GraphDef.newBuilder();
  private FunctionEffects effects = new FunctionEffects(Map.of());
  private @Nullable String entryName;
  private @Nullable String gap;
  private int nodes;

  private int regions;

  /** The cursor is only asked for the lines and columns of messages. */
  ModuleReader(Span file, Cursor places, TextPart part, Allowance allowance) {
    this.places = places;
    this.allowance = allowance;
    this.attrs = new AttrReader(new ConstantReader(file, part.resources(), allowance));
  }

  /** The module is null where the text leaves it out, and has only its contents. */
  ModelGraph read(@Nullable Operation module, List<Operation> contents, Span text) {
    List<Operation> loose = new ArrayList<>();
    for (Operation operation : contents) {
      if (operation.name().equals(Operation.FUNCTION)) {
        declare(operation);
      } else if (!MlirReader.isModule(operation)) {
        loose.add(operation);
      }
    }
    effects = new FunctionEffects(functions);
    Operation entry = chooseEntry();
    entryName = entry == null ? null : entry.text("sym_name");
    EntryFunction top = new EntryFunction(this, entry, loose);

    Set<String> exported = new TreeSet<>();
    functions.forEach(
        (name, function) -> {
          if (!function.regions().isEmpty() && (function != entry || effects.isMentioned(name))) {
            addFunction(name, function);
            if (function != entry && isPublic(function)) {
              exported.add(name);
            }
          }
        });

    if (module != null && !module.dictionary("tf.versions").isEmpty()) {
      readVersions(module);
    }
    MlirSource source = new MlirSource(text, entryName, top.inputs(), top.outputs(), exported, gap);
    WireWriter graph = top.nodes();
    if (library.size() > 0) {
      graph.field(GraphDef.LIBRARY_FIELD_NUMBER, library);
    }
    graph.raw(Span.of(header.build().toByteArray()));
    if (graph.size() > Limits.FILE_BYTES) {
      throw Limits.tooLarge();
    }
    return new ModelGraph(Graph.parse(Span.of(graph.toArray())), null, source);
  }

  private void declare(Operation function) {
    String name = function.text("sym_name");
    if (name.isEmpty() || !takenNames.add(name)) {
      throw error(
          function,
          name.isEmpty() ? "the function has no name" : "an earlier function has this name");
    }
    if (function.regions().size() == 1 && function.regions().get(0).blocks() == 0) {
      function.regions().clear(); // The generic form of a declaration.
    }
    functions.put(name, function);
  }

  private static boolean isPublic(Operation function) {
    return Set.of("", "public").contains(function.text("sym_visibility"));
  }

  /** {@code main}, or the only function that can be meant. Null for a library of functions. */
  private @Nullable Operation chooseEntry() {
    List<Predicate<Operation>> signs =
        List.of(
            function -> function.text("sym_name").equals("main"),
            function -> function.attributes().containsKey(EntryFunction.ATTRIBUTE),
            function -> isPublic(function) && !effects.isMentioned(function.text("sym_name")));
    for (Predicate<Operation> sign : signs) {
      List<Operation> found =
          functions.values().stream().filter(sign).filter(one -> !one.regions().isEmpty()).toList();
      if (found.size() == 1) {
        return found.get(0);
      }
    }
    return null;
  }

  private void readVersions(Operation module) {
    Map<String, AttrValue> given = new HashMap<>();
    module
        .dictionary("tf.versions")
        .forEach((key, value) -> putAttr(given, key, value, "", module));
    VersionDef.Builder versions = header.getVersionsBuilder();
    AttrValue absent = AttrValue.getDefaultInstance();
    versions.setProducer((int) given.getOrDefault("producer", absent).getI());
    versions.setMinConsumer((int) given.getOrDefault("min_consumer", absent).getI());
    given
        .getOrDefault("bad_consumers", absent)
        .getList()
        .getIList()
        .forEach(bad -> versions.addBadConsumers(bad.intValue()));
  }

  private void addFunction(String name, Operation function) {
    FunctionDraft draft = new FunctionDraft(this, function.regions().get(0), function, null, "");
    FunctionDraft.Written written = draft.finish(name, draft.returned(), effects.hasEffects(name));
    FunctionDef.Builder definition = written.header();
    Map<String, AttrValue> own = ownAttrs(function.attributes(), function);
    own.remove("signature.is_stateful");
    AttrValue gradient = own.remove("gradient");
    if (gradient != null) {
      GradientDef entry =
          GradientDef.newBuilder()
              .setFunctionName(name)
              .setGradientFunc(gradient.getFunc().getName())
              .build();
      library.field(FunctionDefLibrary.GRADIENT_FIELD_NUMBER, Span.of(entry.toByteArray()));
    }
    int arguments = definition.getSignature().getInputArgCount();
    // The compiler removes arguments without mending this list.
    own.computeIfPresent(
        "_input_shapes",
        (key, shapes) -> shapes.getList().getShapeCount() == arguments ? shapes : null);
    definition.putAllAttr(own);
    for (int index = 0; index < arguments; index++) {
      Map<String, AttrValue> ofArgument = argumentAttrs(function, index);
      if (!ofArgument.isEmpty()) {
        definition.putArgAttr(
            index, FunctionDef.ArgAttrs.newBuilder().putAllAttr(ofArgument).build());
      }
    }
    add(written);
  }

  void add(FunctionDraft.Written function) {
    WireWriter whole =
        new WireWriter()
            .raw(Span.of(function.header().build().toByteArray()))
            .raw(function.nodes());
    library.field(FunctionDefLibrary.FUNCTION_FIELD_NUMBER, whole);
  }

  Map<String, AttrValue> argumentAttrs(Operation function, int index) {
    return function.attributes().get("arg_attrs") instanceof Attribute.Items all
            && index < all.items().size()
            && all.items().get(index) instanceof Attribute.Dictionary own
        ? ownAttrs(own.entries(), function)
        : new TreeMap<>();
  }

  /**
   * TensorFlow's attributes of a function or an argument, which have a prefix. The rest are MLIR's.
   */
  private Map<String, AttrValue> ownAttrs(Map<String, Attribute> all, Operation function) {
    Map<String, AttrValue> own = new TreeMap<>();
    all.forEach(
        (key, value) -> {
          if (key.startsWith(PREFIX) && !key.equals(EntryFunction.ATTRIBUTE)) {
            putAttr(own, key.substring(PREFIX.length()), value, "", function);
          }
        });
    return own;
  }

  /**
   * Adds an attribute, or notes the gap if a GraphDef cannot hold it.
   *
   * @param declared its type in the op's definition, such as {@code list(int)}; else empty
   */
  void putAttr(
      Map<String, AttrValue> into, String key, Attribute value, String declared, Operation owner) {
    try {
      into.put(key, attrs.read(value, declared));
    } catch (NumberFormatException e) {
      throw error(owner, "in the attribute " + Names.shortened(key) + ", " + e.getMessage());
    } catch (NoCounterpart e) {
      gap(owner, "has an attribute " + Names.shortened(key) + " that " + e.getMessage());
      if (value instanceof Attribute.Other other) {
        into.put(key, AttrValues.of(other.text()));
      }
    }
  }

  /** A name that no function has, for a region. */
  String newFunctionName(String wanted) {
    String name = wanted;
    while (!takenNames.add(name) || OpCatalogue.named(name) != null) {
      name = wanted + "_" + ++regions;
    }
    return name;
  }

  /** Null if the module has none of this name. */
  @Nullable Operation function(String name) {
    return functions.get(name);
  }

  /** Notes the gap if the library will lack a function that the module has. */
  void requireInLibrary(String function, Operation user) {
    Operation declared = functions.get(function);
    if (declared != null && declared.regions().isEmpty()) {
      gap(user, "uses a function that is declared without a body");
    } else if (function.equals(entryName)) {
      gap(user, "uses the entry function");
    }
  }

  FunctionEffects effects() {
    return effects;
  }

  /** Notes that the graph does not say all that the text does. The first reason is kept. */
  void gap(Supplier<String> reason) {
    if (gap == null) {
      gap = reason.get();
    }
  }

  void gap(Operation operation, String predicate) {
    gap(
        () ->
            "The op %s at line %s %s"
                .formatted(
                    Names.shortened(operation.name()),
                    places.placeOf(operation.offset()),
                    predicate));
  }

  GraphException error(Operation operation, String problem) {
    return places.errorAt(operation.offset(), problem);
  }

  void countNode() {
    Deadline.check();
    if (++nodes > Limits.NODES) {
      throw Limits.tooManyNodes();
    }
  }

  /** A long name or device is stored again with each use, so the graph can outgrow its text. */
  void countBytes(long ofNode) {
    allowance.chargeBytes(ofNode);
  }
}
