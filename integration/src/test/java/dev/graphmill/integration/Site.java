package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Where the things that end-to-end tests need are. What is missing skips a test, except in CI. */
final class Site {
  static final Path ROOT = Path.of(System.getProperty("graphmill.root"));
  static final Path EXAMPLES = ROOT.resolve("examples");

  /** The tag of the tests that are too slow for {@code .ci/run}. {@code .ci/clusters} runs them. */
  static final String CLUSTERS = "clusters";

  /** The programs that those two scripts install. */
  private static final Path TOOLS =
      Path.of(
          System.getenv()
              .getOrDefault(
                  "GRAPHMILL_TEST_TOOLS",
                  System.getProperty("user.home") + "/.cache/graphmill-ci"));

  private static final Set<Integer> GIVEN_PORTS = ConcurrentHashMap.newKeySet();

  private Site() {}

  static Path built(String name) {
    return require(ROOT.resolve("job/target").resolve(name), "`mvn verify` builds it");
  }

  static Path jar() {
    return built("graphmill-spark.jar");
  }

  static Path launcher() {
    jar();
    return ROOT.resolve("graphmill");
  }

  static Path tool(String name) {
    return require(TOOLS.resolve(name), ".ci/run or .ci/clusters installs it");
  }

  /** The folder of the browser tests, once their packages are there. */
  static Path browserTests() {
    Path folder = ROOT.resolve("integration/browser");
    require(folder.resolve("node_modules"), "`npm ci` in that folder installs it");
    return folder;
  }

  static Path onPath(String program) {
    Stream<Path> candidates =
        Stream.of(System.getenv("PATH").split(":")).map(folder -> Path.of(folder, program));
    return require(
        candidates.filter(Files::isExecutable).findFirst().orElse(Path.of(program)),
        ".ci/run installs it");
  }

  private static Path require(Path path, String hint) {
    String message = path + " is missing; " + hint;
    if ("true".equals(System.getenv("CI"))) {
      assertThat(path).as(message).exists();
    }
    assumeTrue(Files.exists(path), message);
    return path;
  }

  /** Never returns a port twice, since a server is given all its ports before it binds any. */
  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return GIVEN_PORTS.add(socket.getLocalPort()) ? socket.getLocalPort() : freePort();
    }
  }

  static void await(String what, Callable<Boolean> condition) throws Exception {
    Instant deadline = Instant.now().plus(Duration.ofMinutes(3));
    while (!condition.call()) {
      assertThat(Instant.now()).as("waiting for " + what).isBefore(deadline);
      Thread.sleep(2);
    }
  }
}
