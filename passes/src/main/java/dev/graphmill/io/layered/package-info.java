/**
 * Models that are made of layers or operators and hold no GraphDef. Start at {@link
 * dev.graphmill.io.layered.LayeredModel}.
 */
package dev.graphmill.io.layered;
