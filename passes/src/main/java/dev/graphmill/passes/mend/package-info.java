/**
 * Passes that make a model run where it did not, or answer as it should.
 *
 * <p>May use {@code rewrite}, {@code facts} and {@code io}. Start at {@link
 * dev.graphmill.passes.mend.Mend}.
 */
package dev.graphmill.passes.mend;
