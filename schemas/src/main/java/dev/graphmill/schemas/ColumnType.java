package dev.graphmill.schemas;

/** What a column holds, and the Java class of its values in a row. */
public enum ColumnType {
  /** {@code String}. */
  STRING,
  /** {@code Integer}. */
  INT,
  /** {@code Long}. */
  LONG,
  /** {@code Double}. */
  DOUBLE,
  /** {@code Boolean}. */
  BOOLEAN,
  /** {@code Long}: milliseconds since the epoch, in UTC. */
  TIMESTAMP,
  /** {@code ByteBuffer}: the bytes from its position to its limit. */
  BINARY
}
