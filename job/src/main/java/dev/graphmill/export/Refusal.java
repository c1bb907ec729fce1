package dev.graphmill.export;

import java.io.IOException;

/** One model must not be written. The others can be. */
final class Refusal extends IOException {
  private static final long serialVersionUID = 1L;

  Refusal(String reason) {
    super(reason);
  }
}
