package dev.graphmill.rewrite.safety;

import java.util.Locale;

/** Why the rewriter turns an edit down, whichever pass asked for it. */
public enum Refusal {
  PROTECTED("Callers use the node by name, or another node is colocated with it."),
  FED("Callers may feed the node, so nothing is known of its value."),
  ANNOTATED("The node has an attribute, such as a custom gradient, that would be lost."),
  OTHER_DEVICE("The node moves its tensor to another device or TPU cluster."),
  TARGET_LACKS_OP("The edit needs an op that `--target` does not have."),
  COMPILED(
      "XLA compiles the function, and lacks an op that the edit adds, or runs it differently."),
  SHARED("Something else reads a value that the edit would change or remove."),
  LATER_OUTPUTS("An output is used that the replacement does not have."),
  READS_REFERENCE(
      "The node snapshots a tensor that may be overwritten later, or determines when it is read."),
  IN_PLACE_OPS("The graph has an op that overwrites its input, so tensors cannot be shared."),
  CONTROL_DEPENDENCY("No control edge can stand in for an input that would be dropped."),
  CHANGES_WHAT_RUNS("Once TensorFlow lowers an If, a While or a call, other nodes would run."),
  CONTROL_PIVOT(
      "A control edge from the node's input would not enforce all that one from the node does."),
  BARRIER("The IdentityN makes its readers wait for a side effect or a branch."),
  CONTROL_INPUTS("A Merge or a function's result cannot take over the node's control inputs."),
  TOO_MANY_EDGES("Removing the node would copy too many control edges."),
  MALFORMED("An output is read that the node does not have."),
  LOOP_VARIABLE("TensorFlow would mistake a variable of a While for a loop invariant."),
  SHARPER_SHAPES(
      "TensorFlow would infer a more specific shape, and might then refuse the graph or a fed value."),
  FUSED_KERNEL("TensorFlow would fuse or fold ops in a way that fails, or that it gets wrong."),
  INEXACT_TYPE("One unit in the last place of a 16-bit type is past the error budget."),
  ROUNDED_LATER("The result would differ in its last digits, and is then rounded or compared."),
  AMPLIFIED_LATER(
      "The result would differ in its last digits, and that error grows past the budget.");

  private final String meaning;

  Refusal(String meaning) {
    this.meaning = meaning;
  }

  /** As {@code pass_stats.declined_reasons} spells it. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public String meaning() {
    return meaning;
  }
}
