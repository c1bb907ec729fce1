package dev.graphmill.verify;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One graph before and after a rewrite, and how to run it.
 *
 * @param tolerance the most that floats may differ, as a share of their output's largest magnitude
 * @param requests the inputs; a call that has none among them gets seeded values
 */
public record VerifyRequest(
    Version before,
    Version after,
    Calls calls,
    double tolerance,
    Requests requests,
    Purpose purpose,
    Server server)
    implements Serializable {
  /** For a purpose that measures nothing. */
  public VerifyRequest(
      Version before,
      Version after,
      Calls calls,
      double tolerance,
      Requests requests,
      Purpose purpose) {
    this(before, after, calls, tolerance, requests, purpose, Server.ONE_THREAD);
  }

  /**
   * One of the two graphs.
   *
   * @param graph a {@code MetaGraphDef} or a {@code GraphDef}, as {@link Calls#metaGraph} says
   * @param checkpoint the local path of its checkpoint, without {@code .index}
   * @param checkpointBytes what restoring that will take
   */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  public record Version(byte[] graph, @Nullable String checkpoint, long checkpointBytes)
      implements Serializable {
    public static Version withoutCheckpoint(byte[] graph) {
      return new Version(graph, null, 0);
    }
  }

  /**
   * What is run in both.
   *
   * @param metaGraph whether both are {@code MetaGraphDef}s, whose saver, initializer and
   *     signatures are then run too
   * @param feeds tensors that get seeded values, besides the placeholders that the fetches need
   * @param fetches tensors to compare; a bare node name stands for all the node's outputs
   * @param initTargets nodes to run once beforehand
   * @param folder the local folder that holds the model's {@code assets}
   */
  public record Calls(
      boolean metaGraph,
      List<String> feeds,
      List<String> fetches,
      List<String> initTargets,
      @Nullable String folder)
      implements Serializable {
    public Calls {
      feeds = List.copyOf(feeds);
      fetches = List.copyOf(fetches);
      initTargets = List.copyOf(initTargets);
    }
  }

  /** What the caller wants to know. */
  public enum Purpose {
    /** Whether the graphs agree within the tolerance. */
    COMPARE,
    /** The same, where the first graph must run both with oneDNN and without. */
    COMPARE_EVERYWHERE,
    /** How far they differ, whatever the tolerance. */
    GAUGE,
    /** How long each graph takes to start, and to answer. */
    TIME,
    /** How much memory the second graph takes. */
    WEIGH
  }
}
