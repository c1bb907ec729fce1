package dev.graphmill.ops;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;

/** Reads a tab-separated resource: comment lines start with {@code #}, and a header follows. */
public final class FactTable {
  private FactTable() {}

  /** The rows of the resource that lies beside {@code owner}, without the header. */
  public static List<String[]> rows(Class<?> owner, String resource) {
    try (InputStream in = Objects.requireNonNull(owner.getResourceAsStream(resource), resource)) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> !line.startsWith("#"))
          .skip(1)
          .map(line -> line.split("\t", -1))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The items of a comma-separated cell; none for an empty cell or {@code -}. */
  public static List<String> items(String cell) {
    return cell.isEmpty() || cell.equals("-") ? List.of() : List.of(cell.split(","));
  }
}
