package dev.graphmill.verify;

import dev.graphmill.io.WarmupLog;
import java.io.Serializable;

/** Where the inputs of a comparison come from. */
public sealed interface Requests extends Serializable
    permits Samples, Requests.Warmup, Requests.None {
  Requests RANDOM = new None();

  /** The value of the column {@code verify_inputs}. */
  String label();

  /** The bytes of the file that TensorFlow Serving warms a model up with. */
  record Warmup(byte[] records) implements Requests {
    public static final String FILE = WarmupLog.FILE;

    @Override
    public String label() {
      return "warmup";
    }
  }

  /** No requests, so that all inputs are made up. */
  record None() implements Requests {
    @Override
    public String label() {
      return "random";
    }
  }
}
