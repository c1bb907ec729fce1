package dev.graphmill.storage;

import java.io.Serializable;

/**
 * The members of an archive that one task takes, by their positions among all of them.
 *
 * @param end the position after its last
 * @param members how many the archive had when it was sliced
 * @param bytes its share of the archive's size
 */
public record Slice(int first, int end, int members, long bytes) implements Serializable {
  boolean contains(int position) {
    return position >= first && position < end;
  }
}
