package dev.graphmill.engine;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.verify.Samples;
import org.jspecify.annotations.Nullable;

/**
 * What the user has said of one model's callers.
 *
 * @param samples the requests to verify it on, in place of its warm-up file
 */
public record ModelUse(
    Endpoints endpoints, @Nullable Samples samples, @Nullable Double requestsPerSecond) {}
