package dev.graphmill.ops;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanIndex;
import dev.graphmill.wire.WireReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Every op that TensorFlow 2.18 registers, internal ones included. Only the names are read at
 * start-up. {@code OpCatalogueTest} regenerates the resource.
 */
public final class OpCatalogue {
  /**
   * Stand-ins for the parts of a body that are not nodes, so that every edge has a node at both
   * ends. No op has a space in its name.
   */
  static final List<String> PSEUDO_OPS =
      List.of("function argument", "function result", "control result", "missing node");

  private static final Op[] OPS = load();
  private static final SpanIndex INDEX = index();

  private OpCatalogue() {}

  /** The registered ops, by name. */
  public static List<Op> all() {
    return List.of(OPS).subList(PSEUDO_OPS.size(), OPS.length);
  }

  public static @Nullable Op named(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    int id = find(bytes, 0, bytes.length);
    return id == SpanIndex.ABSENT ? null : OPS[id];
  }

  static int size() {
    return OPS.length;
  }

  static Op get(int id) {
    return OPS[id];
  }

  static int find(byte[] data, int start, int end) {
    return INDEX.get(data, start, end);
  }

  static byte[] resource(String name) {
    try (InputStream in = requireNonNull(OpCatalogue.class.getResourceAsStream(name), name)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Op[] load() {
    List<Op> ops = new ArrayList<>();
    for (String name : PSEUDO_OPS) {
      ops.add(new Op(ops.size(), Span.of(name.getBytes(UTF_8)), null));
    }
    WireReader list = Span.of(resource("registered-ops.pb")).reader();
    while (list.next()) {
      WireReader def = list.span().reader();
      def.next(); // the name comes first
      ops.add(new Op(ops.size(), def.span(), list.span()));
    }
    return ops.toArray(new Op[0]);
  }

  private static SpanIndex index() {
    SpanIndex index =
        new SpanIndex(OPS.length, (id, data, start, end) -> OPS[id].isNamed(data, start, end));
    for (int id = PSEUDO_OPS.size(); id < OPS.length; id++) {
      Span name = OPS[id].nameBytes();
      index.putIfAbsent(name.data(), name.start(), name.end(), id);
    }
    return index;
  }
}
