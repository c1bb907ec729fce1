package dev.graphmill.job;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CompilerHintsTest {
  /** The JVM answers a syntax error with a message, and not with an exception. */
  @Test
  void theJvmAcceptsTheDirectives() throws Exception {
    assertThat(CompilerHints.addDirectives()).contains("3 compiler directives added");
  }
}
