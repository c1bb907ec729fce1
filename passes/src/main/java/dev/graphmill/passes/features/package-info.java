/** Rewrites of what feature columns compile to. {@code MergeSparseLookups} is the main one. */
package dev.graphmill.passes.features;
