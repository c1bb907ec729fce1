/**
 * Which tensors of a graph are its weights, and where their values are. Start at {@link
 * dev.graphmill.facts.weights.GraphWeights}.
 */
package dev.graphmill.facts.weights;
