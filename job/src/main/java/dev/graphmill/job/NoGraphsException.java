package dev.graphmill.job;

import java.io.IOException;

/** The inputs gave no graph, so no run was kept. The tally says what was there instead. */
public final class NoGraphsException extends IOException {
  private static final long serialVersionUID = 1L;

  private final Tally tally;

  NoGraphsException(Tally tally) {
    super("Found no TensorFlow graph in the inputs, so no run was written.");
    this.tally = tally;
  }

  public Tally tally() {
    return tally;
  }
}
