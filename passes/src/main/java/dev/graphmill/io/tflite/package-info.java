/** TensorFlow Lite models: their operators and weights. */
package dev.graphmill.io.tflite;
