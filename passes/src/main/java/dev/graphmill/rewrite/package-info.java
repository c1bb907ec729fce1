/**
 * What the author of a pass sees: a pass, a pattern and an edit.
 *
 * <p>May use {@code rewrite.safety} and {@code facts}. Start at {@link dev.graphmill.rewrite.Edit}.
 */
package dev.graphmill.rewrite;
