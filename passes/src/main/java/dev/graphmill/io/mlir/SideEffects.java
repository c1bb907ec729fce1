package dev.graphmill.io.mlir;

import dev.graphmill.ops.HostEffect;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.ops.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

/** Which ops run in the order of the text, when they share an island or a plain function. */
public final class SideEffects {
  private SideEffects() {}

  /** What reads a reference sees, or makes, the writes to a TensorFlow 1 variable. */
  public static boolean has(Op op, boolean readsReference) {
    OpSignature signature = op.signature();
    if (signature == null
        || readsReference
        || Ops.IN_PLACE.contains(op.id())
        || HostEffect.of(op.name()) != null) {
      return true;
    }
    return signature.def().getIsStateful() && !onlyGivesHandle(op, signature);
  }

  /** Such as a variable or a table, whose handle is the same whenever it is taken. */
  private static boolean onlyGivesHandle(Op op, OpSignature signature) {
    OpDef def = signature.def();
    return op.isRegistered()
        && def.getInputArgCount() == 0
        && def.getOutputArgCount() == 1
        && (def.getOutputArg(0).getIsRef()
            || def.getOutputArg(0).getType() == DataType.DT_RESOURCE);
  }
}
