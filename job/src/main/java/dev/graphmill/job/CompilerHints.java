package dev.graphmill.job;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.JMException;
import javax.management.JMRuntimeException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the JIT compiler of a JVM that Spark started to inline less of Graphmill's code.
 *
 * <p>The passes are thousands of small methods, none much hotter than the rest. Left alone, the
 * compiler copies each into many callers, takes a third of a small machine for it, and keeps the
 * tasks waiting in slow code. The launcher prevents that with flags, which come too late here. Only
 * Graphmill's own classes are affected. {@code -Dgraphmill.compilerHints=false} turns this off.
 */
final class CompilerHints {
  private static final Logger LOG = LoggerFactory.getLogger(CompilerHints.class);

  private static boolean pending =
      Boolean.parseBoolean(System.getProperty("graphmill.compilerHints", "true"));

  private CompilerHints() {}

  /** Does its work once in each JVM. */
  static synchronized void give() {
    if (pending) {
      pending = false;
      try {
        LOG.debug(addDirectives());
      } catch (IOException | JMException | JMRuntimeException | SecurityException e) {
        LOG.info("This JVM takes no compiler directives, so the first tasks will be slower.", e);
      }
    }
  }

  /** Returns the JVM's answer. */
  static String addDirectives() throws IOException, JMException {
    Path file = Files.createTempFile("graphmill-directives", ".txt");
    try (InputStream directives =
        CompilerHints.class.getResourceAsStream("compiler-directives.txt")) {
      Files.write(file, requireNonNull(directives).readAllBytes());
      return String.valueOf(
          ManagementFactory.getPlatformMBeanServer()
              .invoke(
                  new ObjectName("com.sun.management:type=DiagnosticCommand"),
                  "compilerDirectivesAdd",
                  new Object[] {new String[] {file.toString()}},
                  new String[] {String[].class.getName()}));
    } finally {
      Files.delete(file);
    }
  }
}
