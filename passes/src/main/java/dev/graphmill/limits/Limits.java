package dev.graphmill.limits;

import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;

/** The stated limits on one file. Past them, a reader refuses at once. */
public final class Limits {
  /** The longest array that a JVM is sure to allocate, just short of 2 GiB. */
  public static final int FILE_BYTES = Integer.MAX_VALUE - 8;

  public static final int NODES = 10_000_000;
  public static final int NESTING = 100;

  private Limits() {}

  public static GraphException tooLarge() {
    return exceeded("The file is past the limit of 2 GiB after decompression");
  }

  public static GraphException tooManyNodes() {
    return exceeded("The graph is past the limit of 10 million nodes");
  }

  public static GraphException tooDeep() {
    return exceeded("The file is past the limit of " + NESTING + " levels of nesting");
  }

  private static GraphException exceeded(String detail) {
    return new GraphException(ErrorCode.LIMIT_EXCEEDED, detail);
  }
}
