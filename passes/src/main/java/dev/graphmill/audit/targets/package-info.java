/**
 * What other runtimes accept: releases of TensorFlow, and the TFLite converter.
 *
 * <p>May use {@code tables} and the packages that it may use. Start at {@link
 * dev.graphmill.audit.targets.TensorFlowRelease} or {@link
 * dev.graphmill.audit.targets.TfliteForecast}.
 */
package dev.graphmill.audit.targets;
