package dev.graphmill.passes.functions;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.SignatureDef;

/**
 * Gives signatures that make the same call the same tensors. A Keras 3 export has two such. With
 * one call left the function is inlined, and only then are its shapes known.
 */
public final class MergeSignatures implements Pass {
  private static final String USUAL = "serving_default";
  private static final OpSet PLACEHOLDER = OpSet.of("Placeholder");
  private static final PassInfo INFO =
      new PassInfo(
              "merge-signatures",
              "Makes signatures that compute the same thing share their tensors.")
          .mayChange(
              "The tensor names in all but one of them. Their keys stay, and so does `serving_default`.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    MetaGraph meta = rewriter.meta();
    if (meta == null || meta.signatures().size() < 2 || graph.functions().isEmpty()) {
      return;
    }
    Set<GraphFunction> relocatable = FunctionOps.relocatable(rewriter.calls());
    List<String> names = new ArrayList<>(meta.signatures().keySet());
    names.sort(Comparator.comparing(name -> !name.equals(USUAL)));
    Map<List<Object>, SignatureDef> firstOfKind = new HashMap<>();
    Map<String, SignatureDef> changed = new TreeMap<>();
    for (String name : names) {
      SignatureDef signature = requireNonNull(meta.signatures().get(name));
      List<Object> kind = describe(graph.top(), signature, relocatable);
      SignatureDef first = kind == null ? null : firstOfKind.putIfAbsent(kind, signature);
      if (first != null && !first.equals(signature)) {
        changed.put(name, first);
      }
    }
    if (!changed.isEmpty()) {
      rewriter.replaceMeta(meta.withoutGraph().toBuilder().putAllSignatureDef(changed).build());
    }
  }

  /**
   * All but the tensors' names; null unless the signature is one call on placeholders of its own.
   */
  private static @Nullable List<Object> describe(
      Body top, SignatureDef signature, Set<GraphFunction> relocatable) {
    SignatureDef.Builder nameless = signature.toBuilder();
    Map<Integer, Object> inputs = new HashMap<>();
    Set<Integer> calls = new HashSet<>();
    signature
        .getInputsMap()
        .forEach(
            (key, info) -> {
              int node = Protection.nodeOf(top, info.getName());
              if (node != Body.NONE && top.is(node, PLACEHOLDER) && !top.hasControlInputs(node)) {
                inputs.put(
                    node,
                    List.of(
                        key,
                        top.device(node),
                        top.attrs(node).value("dtype"),
                        top.attrs(node).value("shape")));
                nameless.putInputs(key, info.toBuilder().setName("").build());
              }
            });
    signature
        .getOutputsMap()
        .forEach(
            (key, info) -> {
              calls.add(Protection.nodeOf(top, info.getName()));
              nameless.putOutputs(
                  key, info.toBuilder().setName(info.getName().replaceFirst("^[^:]*", "")).build());
            });
    int call = calls.size() == 1 ? calls.iterator().next() : Body.NONE;
    if (call == Body.NONE
        || inputs.size() < signature.getInputsCount()
        || top.hasControlInputs(call)
        || !relocatable.contains(top.callee(call))) {
      return null;
    }
    List<Object> arguments =
        top.dataInputs(call).stream()
            .map(input -> inputs.getOrDefault(input.node(), input))
            .toList();
    return List.of(
        nameless.build(),
        Set.copyOf(inputs.values()),
        arguments,
        top.opName(call),
        top.device(call),
        top.attrs(call).byName());
  }
}
