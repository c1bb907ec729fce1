/**
 * Runs passes over a graph: stages, phases, the worklist, the value table, and the last steps on a
 * changed graph.
 *
 * <p>May use {@code rewrite}. Start at {@link dev.graphmill.rewrite.driver.PassManager}.
 */
package dev.graphmill.rewrite.driver;
