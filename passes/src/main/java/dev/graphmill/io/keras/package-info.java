/** Keras's own files: {@code .keras}, HDF5, JSON configs and {@code keras_metadata.pb}. */
package dev.graphmill.io.keras;
