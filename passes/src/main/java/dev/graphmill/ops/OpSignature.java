package dev.graphmill.ops;

import dev.graphmill.wire.Span;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.OpDef;

/** An {@code OpDef}, with the answers that passes ask for most worked out once. */
public final class OpSignature {
  /** In place of a count that a node's attributes decide. */
  public static final int VARIES = -1;

  private final OpDef def;
  private final Map<String, Span> defaults = new HashMap<>();
  private final int fixedInputCount;
  private final int fixedOutputCount;
  private final boolean refOutputs;
  private final Span[] outputNames;

  OpSignature(OpDef def) {
    this.def = def;
    for (OpDef.AttrDef attr : def.getAttrList()) {
      if (attr.hasDefaultValue()) {
        defaults.put(attr.getName(), Span.of(attr.getDefaultValue().toByteArray()));
      }
    }
    outputNames = new Span[def.getOutputArgCount()];
    boolean anyList = false;
    boolean anyRef = false;
    for (int index = 0; index < outputNames.length; index++) {
      OpDef.ArgDef output = def.getOutputArg(index);
      outputNames[index] = Span.of(output.getName());
      anyList |= isList(output);
      anyRef |= output.getIsRef();
    }
    fixedInputCount =
        def.getInputArgList().stream().anyMatch(OpSignature::isList)
            ? VARIES
            : def.getInputArgCount();
    fixedOutputCount = anyList ? VARIES : outputNames.length;
    refOutputs = anyRef;
  }

  /** Whether the argument stands for a number of tensors that an attribute gives. */
  public static boolean isList(OpDef.ArgDef arg) {
    return !arg.getNumberAttr().isEmpty() || !arg.getTypeListAttr().isEmpty();
  }

  public OpDef def() {
    return def;
  }

  /** The serialized {@code AttrValue} that an absent attribute has. */
  public @Nullable Span defaultOf(String attr) {
    return defaults.get(attr);
  }

  public int fixedInputCount() {
    return fixedInputCount;
  }

  public int fixedOutputCount() {
    return fixedOutputCount;
  }

  /** Whether each output argument is exactly one tensor. */
  public boolean hasFixedOutputs() {
    return fixedOutputCount != VARIES;
  }

  public boolean hasRefOutputs() {
    return refOutputs;
  }

  public Span outputName(int arg) {
    return outputNames[arg];
  }
}
