package dev.graphmill.io.mlir.reader;

/** Something in sound MLIR text that a GraphDef cannot hold. The message reads on after "that". */
final class NoCounterpart extends Exception {
  private static final long serialVersionUID = 1L;

  NoCounterpart(String predicate) {
    super(predicate, null, false, false);
  }
}
