package dev.graphmill.io.mlir.syntax;

import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;

/**
 * Keeps the work in proportion to the file. A few bytes can stand for much: an alias of aliases, or
 * {@code %x:1000000}. Whatever is not spelt out is charged here.
 */
public final class Allowance {
  private static final long FREE_BYTES = 64 << 20;
  private static final int EXPANSION = 16;

  /** About what a value, an edge or an argument takes in memory. */
  private static final int ITEM_BYTES = 32;

  private long left;

  public Allowance(long fileBytes) {
    left = FREE_BYTES + EXPANSION * fileBytes;
  }

  public void chargeBytes(long bytes) {
    left -= bytes;
    if (left < 0) {
      throw new GraphException(
          ErrorCode.LIMIT_EXCEEDED,
          "The MLIR text is past the limit of standing for 64 MiB and 16 times its own size");
    }
  }

  public void chargeItems(long items) {
    chargeBytes(Math.min(items, Integer.MAX_VALUE) * ITEM_BYTES);
  }

  long left() {
    return left;
  }
}
