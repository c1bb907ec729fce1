package dev.graphmill.audit;

import dev.graphmill.schemas.Labelled;

/** Whether the stock TensorFlow Serving loads a model and answers on a CPU, the best news first. */
public enum ServingVerdict implements Labelled {
  SERVES,
  /** It depends on the processor, or on the request. */
  MAY_FAIL,
  /** The model was not audited in full. */
  UNKNOWN,
  WONT_SERVE;

  public ServingVerdict orWorse(ServingVerdict other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
