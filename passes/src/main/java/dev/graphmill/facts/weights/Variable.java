package dev.graphmill.facts.weights;

import dev.graphmill.facts.shape.Shape;
import org.tensorflow.proto.DataType;

/**
 * A variable that is a weight of its model.
 *
 * @param key its name in the checkpoint; empty if nothing restores it
 * @param copy whether the export has stored the same weight under another key too
 */
record Variable(String name, String key, DataType type, Shape shape, boolean copy) {}
