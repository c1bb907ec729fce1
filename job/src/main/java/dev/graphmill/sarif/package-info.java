/**
 * Writes the findings of a run as SARIF 2.1.0, for code-scanning tools.
 *
 * <p>May use {@code warehouse}. Start at {@link dev.graphmill.sarif.SarifLog}.
 */
package dev.graphmill.sarif;
