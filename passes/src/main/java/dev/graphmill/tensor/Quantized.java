package dev.graphmill.tensor;

/**
 * Symmetric 8-bit weights: a real value is a level times its scale.
 *
 * @param levels within [-127, 127], in the shape of the weights
 * @param scales float32: a scalar, or one per index of the last axis
 * @param largestError the most that any weight moved
 */
public record Quantized(Tensor levels, Tensor scales, float largestError) {}
