package dev.graphmill.passes.mend;

import dev.graphmill.rewrite.Pass;

/**
 * A pass whose original is no measure of its result, since that fails on a CPU or answers at
 * random. {@code --verify} checks that the result runs, and calls it mended.
 */
public interface Mend extends Pass {}
