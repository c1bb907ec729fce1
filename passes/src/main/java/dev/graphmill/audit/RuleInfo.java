package dev.graphmill.audit;

/**
 * An audit rule's declaration. It feeds the rule reference and each finding.
 *
 * @param severity the gravest that the rule gives; it may judge a finding milder
 */
public record RuleInfo(String id, Severity severity, String summary, String remedy) {}
