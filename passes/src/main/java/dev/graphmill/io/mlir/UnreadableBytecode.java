package dev.graphmill.io.mlir;

/** Bytes that are not MLIR bytecode as Graphmill knows it. The message says why, as a clause. */
public final class UnreadableBytecode extends Exception {
  private static final long serialVersionUID = 1L;

  UnreadableBytecode(String reason) {
    super(reason, null, false, false);
  }

  static void require(boolean holds, String reason) throws UnreadableBytecode {
    if (!holds) {
      throw new UnreadableBytecode(reason);
    }
  }
}
