package dev.graphmill.audit.targets;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Ports;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.tensorflow.proto.OpDef;

/** What sets a node apart from the plainest use of its op, in the words of sweep_tflite.py. */
final class TfliteTraits {
  private static final int HIGHEST_RANK_TRIED = 7;

  private TfliteTraits() {}

  static Set<String> of(KeptNode node, OpDef definition) {
    Set<String> traits = new HashSet<>();
    definition.getAttrList().forEach(attr -> addAttr(traits, node.attrs(), attr));
    int rank = -1;
    Iterator<KeptNode.Input> inputs = node.inputs().iterator();
    for (OpDef.ArgDef arg : definition.getInputArgList()) {
      for (int left = Ports.width(arg, node.attrs()); left > 0 && inputs.hasNext(); left--) {
        KeptNode.Input input = inputs.next();
        traits.add(arg.getName() + (input.constant() ? "=constant" : "=computed"));
        rank = Math.max(rank, input.shape().rank());
        addUnknownSizes(traits, input.shape());
      }
    }
    Shape first = node.input(0).shape();
    // The converter gives a slice its new axes by a reshape that comes first.
    int newAxes = Long.bitCount(node.attrs().integer("new_axis_mask"));
    if (newAxes > 0 && !resolvesNewAxes(node)) {
      traits.add("new_axes=unresolved");
    }
    if (node.op().startsWith("Gather")) {
      rank = first.rank(); // the indices may have any
    }
    rank = Math.min(Math.max(rank, first.rank() + newAxes), HIGHEST_RANK_TRIED);
    traits.add("rank=" + rank);
    if (node.inputs().stream().anyMatch(input -> isStretched(input.shape(), first))) {
      traits.add("broadcast=" + rank);
    }
    switch (node.op()) {
      case "Einsum" -> traits.add("equation=" + kindOf(node.attrs().string("equation")));
      case "Conv2D", "Conv3D" -> {
        long channels = first.dim(node.attrs().string("data_format").startsWith("NC") ? 1 : -1);
        long perGroup = node.input(1).shape().dim(-2);
        traits.add(perGroup > 0 && channels > perGroup ? "groups>1" : "groups=1");
      }
      case "ReverseV2" ->
          traits.add(node.input(1).shape().dim(0) > 1 ? "axes=several" : "axes=one");
      default -> {}
    }
    return traits;
  }

  /**
   * Without that reshape, the kernel takes only a slice that has at most one step for each axis.
   */
  private static boolean resolvesNewAxes(KeptNode slice) {
    Shape input = slice.input(0).shape();
    boolean reshapes =
        Arrays.stream(input.dims()).filter(size -> size < 0).count() <= 1
            && slice.inputs().stream().skip(1).allMatch(KeptNode.Input::constant);
    return reshapes
        || !input.hasRank()
        || (slice.attrs().integer("ellipsis_mask") == 0
            && slice.input(1).shape().dim(0) <= input.rank());
  }

  private static void addAttr(Set<String> traits, Attrs attrs, OpDef.AttrDef attr) {
    String name = attr.getName();
    switch (attr.getType()) {
      case "bool" -> traits.add(name + "=" + attrs.bool(name));
      case "int" -> traits.add(name + (attrs.integer(name) > 0 ? ">0" : "<=0"));
      case "string" -> traits.add(name + "=" + attrs.string(name));
      case "list(int)" -> {
        List<Long> sizes = new ArrayList<>();
        for (long size : attrs.integers(name)) {
          sizes.add(size);
        }
        if (attrs.string("data_format").startsWith("NC") && sizes.size() > 1) {
          sizes.add(sizes.remove(1)); // the sweep has channels last
        }
        for (int axis = 0; axis < sizes.size(); axis++) {
          traits.add(name + "[" + axis + (sizes.get(axis) > 1 ? "]>1" : "]<=1"));
        }
      }
      default -> {}
    }
  }

  private static void addUnknownSizes(Set<String> traits, Shape shape) {
    for (int axis = 0; axis < shape.rank(); axis++) {
      if (shape.dim(axis) < 0) {
        traits.add(
            axis == 0
                ? "unknown=batch"
                : axis == shape.rank() - 1 ? "unknown=last" : "unknown=inner");
      }
    }
  }

  private static boolean isStretched(Shape shape, Shape other) {
    return shape.hasRank() && other.hasRank() && !Objects.equals(shape.text(), other.text());
  }

  private static String kindOf(String equation) {
    String[] sides = equation.replace("...", "").replace(" ", "").split("->", -1);
    String[] operands = sides[0].split(",", -1);
    String result = sides[sides.length - 1];
    for (String operand : operands) {
      if (operand.chars().distinct().count() < operand.length()) {
        return "repeats";
      }
    }
    if (operands.length == 1) {
      String staying = only(operands[0], result);
      if (staying.equals(operands[0])) {
        return "transposes";
      }
      return staying.equals(result) ? "reduces" : "reduces-and-transposes";
    }
    boolean paired =
        only(operands[0], operands[1] + result).equals(operands[0])
            && only(operands[1], operands[0] + result).equals(operands[1]);
    return paired ? "product" : "sums-one-side";
  }

  private static String only(String labels, String wanted) {
    StringBuilder kept = new StringBuilder();
    labels.chars().filter(label -> wanted.indexOf(label) >= 0).forEach(kept::appendCodePoint);
    return kept.toString();
  }
}
