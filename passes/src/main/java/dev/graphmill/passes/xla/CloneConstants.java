package dev.graphmill.passes.xla;

import dev.graphmill.facts.flow.NodeOrder;
import dev.graphmill.facts.protect.ChosenNames;
import dev.graphmill.facts.xla.Clusters;
import dev.graphmill.facts.xla.XlaOps;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.tensor.DataTypes;
import dev.graphmill.tensor.Tensor;
import java.util.Arrays;
import java.util.BitSet;
import java.util.SortedMap;
import java.util.TreeMap;

/** Gives each consumer of a small constant its own copy, so that it ties no clusters together. */
public final class CloneConstants extends XlaStep {
  private static final PassInfo INFO =
      new PassInfo("xla-clone-constants", "Copies small constants, one for each consumer.");
  private static final OpSet IN_PLACE = OpSet.of("InplaceAdd", "InplaceSub", "InplaceUpdate");
  private static final int MIN_LARGE_ELEMENTS = 16;
  private static final int MAX_STRING_BYTES = 1 << 24;
  private static final String INFIX = "/clone_";

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void apply(Context context) {
    Body body = context.body();
    Rewriter rewriter = context.rewriter();
    if (body.hasOp(IN_PLACE) || Clusters.isMarked(body)) {
      return;
    }
    BitSet small = new BitSet();
    for (int constant : body.nodesWithOp(XlaOps.ANY_CONST)) {
      if (hasRunBefore(body, constant)) {
        return; // control edges to the originals stay, so a second run would copy them again
      }
      if (!rewriter.isFed(constant) && isSmall(body.attrs(constant))) {
        small.set(constant);
      } else if (body.useCount(constant) > 1) {
        rewriter.decline(constant, rewriter.isFed(constant) ? Refusal.FED.label() : "too-large");
      }
    }
    int[] order = NodeOrder.of(body);
    for (int node : order) {
      int[] controls = body.controlInputs(node);
      if (controls.length > 1 && Arrays.stream(controls).distinct().count() < controls.length) {
        rewriter.unreviewed().setInputs(node, body.dataInputs(node), controls); // drops the repeats
      }
    }
    Cloner cloner = new Cloner(rewriter, small);
    for (int node : order) {
      if (body.isNode(node)) {
        cloner.cloneInputsOf(node);
      }
    }
  }

  /** Whether some node waits for both this clone and its original. */
  private static boolean hasRunBefore(Body body, int constant) {
    String name = body.name(constant);
    int infix = name.lastIndexOf(INFIX);
    if (infix < 0) {
      return false;
    }
    int unchanged = body.find(name.substring(0, infix));
    int original =
        unchanged != Body.NONE
            ? unchanged
            : body.find(name.substring(0, infix) + ChosenNames.REWRITTEN);
    return original != Body.NONE
        && Arrays.stream(body.consumers(constant))
            .anyMatch(
                consumer ->
                    Arrays.stream(body.controlInputs(consumer))
                            .filter(input -> input == original || input == constant)
                            .distinct()
                            .count()
                        == 2);
  }

  private static boolean isSmall(Attrs attrs) {
    int width = DataTypes.width(attrs.type("dtype"));
    Tensor value =
        attrs.tensor("value", width == 0 ? MAX_STRING_BYTES : MIN_LARGE_ELEMENTS * width);
    return value != null && value.size() < MIN_LARGE_ELEMENTS;
  }

  private static final class Cloner {
    private final Rewriter rewriter;
    private final Body body;
    private final BitSet small;
    private int counter;

    Cloner(Rewriter rewriter, BitSet small) {
      this.rewriter = rewriter;
      this.body = rewriter.body();
      this.small = small;
    }

    void cloneInputsOf(int node) {
      for (int slot = 0; slot < body.dataInputCount(node); slot++) {
        if (isShared(body.inputNode(node, slot))) {
          rewriter.unreviewed().setInput(node, slot, Output.of(copy(body.inputNode(node, slot))));
        }
      }
      if (body.hasControlInputs(node)) {
        cloneControlInputsOf(node);
      }
    }

    /** TensorFlow keeps the old control edge beside the new one. */
    private void cloneControlInputsOf(int node) {
      SortedMap<String, Integer> constants = new TreeMap<>();
      for (int control : body.controlInputs(node)) {
        if (small.get(control)) {
          constants.put(body.name(control), control);
        }
      }
      for (int constant : constants.values()) {
        if (isShared(constant)) {
          rewriter.unreviewed().addControl(node, copy(constant));
        }
      }
    }

    private boolean isShared(int producer) {
      return small.get(producer) && body.useCount(producer) > 1;
    }

    private int copy(int constant) {
      String name;
      do {
        name = body.name(constant) + INFIX + counter++;
      } while (body.find(name) != Body.NONE);
      NodeSpec spec = NodeSpec.copyOf(body, constant).controls(body.controlInputs(constant));
      return rewriter.unreviewed().addNamed(name, spec, "");
    }
  }
}
