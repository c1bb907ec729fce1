package dev.graphmill.passes.freeze;

import static java.util.Objects.requireNonNull;

import dev.graphmill.facts.protect.Protection;
import dev.graphmill.facts.shape.Shape;
import dev.graphmill.facts.weights.RestoredVariables;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Liveness;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.checkpoint.Checkpoint;
import dev.graphmill.limits.Limits;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.rewrite.Refusal;
import dev.graphmill.rewrite.Rewriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.tensorflow.proto.DataType;

/**
 * Which of a model's variables can be frozen. Each of the others is declined, with its reason.
 *
 * @param keptAsVariables the keys of those that do not fit, and that a saver of their own can
 *     restore
 */
record FreezeChoice(
    Map<Integer, RestoredVariables.Source> frozen,
    long frozenBytes,
    SortedMap<Integer, String> keptAsVariables,
    boolean anyTooLarge) {

  /** Reads no value yet. The smallest come first, so that the largest are left if not all fit. */
  static FreezeChoice of(
      Rewriter rewriter,
      int[] variables,
      Liveness serving,
      RestoredVariables restored,
      Checkpoint checkpoint,
      long maxBytes) {
    Body top = rewriter.body();
    Map<String, Long> owners =
        top.graph().bodies().stream()
            .flatMap(
                body ->
                    Arrays.stream(body.nodesWithOp(Ops.VARIABLE))
                        .mapToObj(node -> resourceName(body, node)))
            .collect(Collectors.groupingBy(name -> name, Collectors.counting()));
    Set<Integer> endpoints = signatureNodes(top, requireNonNull(rewriter.graph().meta()));
    Arrays.stream(rewriter.graph().protection().outputs()).forEach(endpoints::add);
    Readers readers = new Readers();
    Map<Integer, RestoredVariables.Source> sources = new TreeMap<>();
    Map<Integer, Long> sizes = new HashMap<>();
    for (int node : variables) {
      RestoredVariables.Source source =
          restored.keyOfVariable.getOrDefault(node, RestoredVariables.NO_SINGLE_KEY);
      sources.put(node, source);
      sizes.put(node, bytesOf(source, checkpoint));
    }
    List<Integer> candidates = new ArrayList<>();
    for (int node : sources.keySet().stream().sorted(Comparator.comparing(sizes::get)).toList()) {
      RestoredVariables.Source source = requireNonNull(sources.get(node));
      long bytes = requireNonNull(sizes.get(node));
      DataType type = top.attrs(node).type("dtype");
      if (bytes < 0) {
        rewriter.decline(node, "not-in-checkpoint");
      } else if (owners.getOrDefault(resourceName(top, node), 0L) > 1) {
        rewriter.decline(node, "shared");
      } else if (endpoints.contains(node) || !isOnlyRead(top, node, serving, readers)) {
        rewriter.decline(node, "not-only-read");
      } else if (requireNonNull(checkpoint.entries().get(source.key())).getDtype() != type) {
        rewriter.decline(node, "other-type-in-checkpoint");
      } else if (bytes < Limits.FILE_BYTES
          && !rewriter.maySharpenShapes(node)
          && tellsOfShapes(top, node, checkpoint.shapeOf(source.key(), source.slice()))) {
        rewriter.decline(node, Refusal.SHARPER_SHAPES);
      } else {
        candidates.add(node);
      }
    }
    long limit = Math.min(Limits.FILE_BYTES, maxBytes);
    long room = limit - 2L * top.graph().stored().length();
    boolean anyTooLarge = candidates.stream().mapToLong(sizes::get).sum() > room;
    if (anyTooLarge) {
      // Python's loader copies a constant some twenty times, and a variable hardly at all.
      room = Math.min(room, limit / 8);
    }
    Map<Integer, RestoredVariables.Source> frozen = new TreeMap<>();
    SortedMap<Integer, String> keptAsVariables = new TreeMap<>();
    for (int node : candidates) {
      RestoredVariables.Source source = requireNonNull(sources.get(node));
      room -= requireNonNull(sizes.get(node));
      if (room >= 0) {
        frozen.put(node, source);
      } else {
        rewriter.decline(node, "past-2-gib");
        if (top.opName(node).equals("VarHandleOp")
            && top.inputCount(node) == 0
            && isWhole(source, checkpoint)
            && checkpoint.isOfSavedModel()) {
          keptAsVariables.put(node, source.key());
        }
      }
    }
    long frozenBytes = frozen.keySet().stream().mapToLong(sizes::get).sum();
    return new FreezeChoice(frozen, frozenBytes, keptAsVariables, anyTooLarge);
  }

  private static long bytesOf(RestoredVariables.Source source, Checkpoint checkpoint) {
    return isWhole(source, checkpoint)
        ? requireNonNull(checkpoint.entries().get(source.key())).getSize()
        : checkpoint.bytesOf(source.key(), source.slice());
  }

  private static boolean isWhole(RestoredVariables.Source source, Checkpoint checkpoint) {
    return source.slice().isEmpty() && checkpoint.isInOnePiece(source.key());
  }

  /** Whether the constant would say more about some shape than the variable did. */
  static boolean tellsOfShapes(Body top, int variable, long[] shape) {
    return Types.isIndex(top.attrs(variable).type("dtype"))
        || !Shape.of(top.attrs(variable).value("shape").getShape()).equals(Shape.of(shape));
  }

  private static Set<Integer> signatureNodes(Body top, MetaGraph meta) {
    return meta.signatures().values().stream()
        .flatMap(signature -> signature.getInputsMap().values().stream())
        .flatMap(input -> MetaGraph.tensorNames(input).stream())
        .map(name -> Protection.nodeOf(top, name))
        .collect(Collectors.toCollection(HashSet::new));
  }

  /** Two nodes with one such name are one variable, and either could write it. */
  static String resourceName(Body body, int node) {
    String shared = body.attrs(node).string("shared_name");
    return shared.isEmpty() ? body.name(node) : shared;
  }

  private static boolean isOnlyRead(Body top, int variable, Liveness serving, Readers readers) {
    boolean read = false;
    for (int use = top.firstUse(variable); use != Body.NONE; use = top.nextUse(use)) {
      if (serving.isKept(top.useConsumer(use)) && top.usePort(use) != Body.CONTROL) {
        read = true;
        if (!readers.onlyReads(top, use)) {
          return false;
        }
      }
    }
    return read;
  }
}
