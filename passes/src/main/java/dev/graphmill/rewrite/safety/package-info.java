/**
 * Says whether an edit is safe, and changes nothing: protected names, side effects, TensorFlow's
 * fusions and the error budget.
 *
 * <p>May use {@code facts} and {@code io}. Start at {@link
 * dev.graphmill.rewrite.safety.EditReview}.
 */
package dev.graphmill.rewrite.safety;
