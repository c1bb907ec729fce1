package dev.graphmill.verify;

/** TensorFlow refused or failed to run a graph, or the graph must not be run. */
final class CannotRun extends Exception {
  private static final long serialVersionUID = 1L;
  private static final int MAX_CHARS = 300;

  CannotRun(String reason) {
    super(shorten(reason.strip().replaceAll("\\s+", " ")));
  }

  private static String shorten(String line) {
    return line.length() <= MAX_CHARS ? line : line.substring(0, MAX_CHARS) + "...";
  }
}
