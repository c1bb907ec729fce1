package dev.graphmill.engine;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.facts.protect.Protection;
import dev.graphmill.io.ModelFile;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.io.Serializable;

/**
 * A row of a manifest that matches no input. Its path may be mistyped, so any model that has no row
 * may be the one that it was meant for.
 */
public record UnmatchedRow(String path, Endpoints endpoints) implements Serializable {
  /** Whether the row may be all that says which tensors the file's callers fetch. */
  boolean mayBeFor(ModelFile file) {
    return file.isRewritable()
        && file.graphs().stream()
            .anyMatch(
                graph -> Protection.basisOf(graph, Endpoints.NONE) == Protection.Basis.GUESSED);
  }

  GraphException fault() {
    return new GraphException(
        ErrorCode.MANIFEST_UNMATCHED,
        "This model was left as it is, since it has no row in the manifest, and the row for "
            + path
            + " matches no input");
  }
}
