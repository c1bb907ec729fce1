package dev.graphmill.tables;

import dev.graphmill.io.ModelSource;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.options.Options;
import dev.graphmill.wire.Span;

/**
 * The input of an analysis for a Keras or TFLite model, which has no graph.
 *
 * @param stored the file's bytes
 */
public record LayeredSubject(
    ModelSource source, Span stored, LayeredModel model, Options options) {}
