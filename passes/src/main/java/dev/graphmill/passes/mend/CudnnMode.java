package dev.graphmill.passes.mend;

import dev.graphmill.graph.Attrs;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The kinds of cell that cuDNN has, named as {@code rnn_mode} spells them. */
enum CudnnMode {
  RNN_RELU(1),
  RNN_TANH(1),
  /** Its gates are in the order input, forget, cell, output. */
  LSTM(4),
  /** Its gates are in the order reset, update, new. */
  GRU(3);

  final int gates;

  CudnnMode(int gates) {
    this.gates = gates;
  }

  static @Nullable CudnnMode of(Attrs attrs) {
    return Arrays.stream(values())
        .filter(mode -> mode.name().equalsIgnoreCase(attrs.string("rnn_mode")))
        .findAny()
        .orElse(null);
  }
}
