package dev.graphmill.wire;

/** Bytes that are not a well-formed protobuf message. Readers probe with it, so it is cheap. */
public final class WireException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final boolean truncated;

  public WireException(String message, boolean truncated) {
    super(message, null, false, false);
    this.truncated = truncated;
  }

  /** Whether a field runs past the end of its message, as in a file that was cut short. */
  public boolean truncated() {
    return truncated;
  }
}
