package dev.graphmill.ops;

import dev.graphmill.wire.Span;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.OpDef;

/** An {@code OpDef}, with the answers that passes ask for most worked out once. */
public final class OpSignature {
  private final OpDef def;
  private final Map<String, Span> defaults = new HashMap<>();
  private final boolean fixedInputs;
  private final boolean fixedOutputs;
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
    fixedInputs = def.getInputArgList().stream().noneMatch(OpSignature::isList);
    fixedOutputs = !anyList;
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

  public boolean hasFixedInputs() {
    return fixedInputs;
  }

  /** Whether each output argument is exactly one tensor. */
  public boolean hasFixedOutputs() {
    return fixedOutputs;
  }

  public boolean hasRefOutputs() {
    return refOutputs;
  }

  public Span outputName(int arg) {
    return outputNames[arg];
  }
}
