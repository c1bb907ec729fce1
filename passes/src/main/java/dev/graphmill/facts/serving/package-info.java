/**
 * What a server runs as it loads a SavedModel and calls its signatures. The audit and the mending
 * passes share it.
 *
 * <p>May use the other {@code facts} and {@code io}. Start at {@link
 * dev.graphmill.facts.serving.ServedModel}.
 */
package dev.graphmill.facts.serving;
