package dev.graphmill.facts.protect;

import dev.graphmill.io.MlirSource;
import dev.graphmill.io.ModelGraph;
import java.io.Serializable;
import java.util.List;

/** The tensors that callers feed and fetch, from flags or a manifest. Either list may be empty. */
public record Endpoints(List<String> inputs, List<String> outputs) implements Serializable {
  public static final Endpoints NONE = new Endpoints(List.of(), List.of());

  public Endpoints {
    inputs = List.copyOf(inputs);
    outputs = List.copyOf(outputs);
  }

  /** With those of an MLIR module's entry function in place of a list that is empty. */
  public Endpoints orDeclaredBy(ModelGraph model) {
    MlirSource mlir = model.mlir();
    return mlir == null
        ? this
        : new Endpoints(
            inputs.isEmpty() ? mlir.inputs() : inputs,
            outputs.isEmpty() ? mlir.outputs() : outputs);
  }
}
