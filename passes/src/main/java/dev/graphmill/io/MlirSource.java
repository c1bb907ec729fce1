package dev.graphmill.io;

import dev.graphmill.wire.Span;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a module of MLIR text says that its GraphDef does not.
 *
 * @param text the module's own, with the separator before it, to copy while nothing has changed
 * @param entry the function that became the top level; null if none did
 * @param inputs the tensors that stand for that function's arguments
 * @param outputs those for its results, and then the nodes that it only runs, as {@code ^name}
 * @param exported the other public functions
 * @param gap why the graph is not all that the text says, as a sentence without its full stop; null
 *     if it is. A graph with a gap is counted and drawn, and never rewritten or converted
 */
public record MlirSource(
    Span text,
    @Nullable String entry,
    List<String> inputs,
    List<String> outputs,
    Set<String> exported,
    @Nullable String gap) {}
