package dev.graphmill.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanIndex;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.OpDef;

/** One graph's op ids: the catalogue's, then its custom ops and functions called by name. */
public final class OpTable {
  public static final int ARGUMENT = 0;
  public static final int RESULT = 1;
  public static final int CONTROL_RESULT = 2;
  public static final int MISSING = 3;

  private static final int FIRST_OWN = OpCatalogue.size();

  private final List<Op> own = new ArrayList<>();
  private final SpanIndex ownIndex =
      new SpanIndex(4, (index, data, start, end) -> own.get(index).isNamed(data, start, end));

  /** Whether the id stands for a function's argument or result, or for a missing node. */
  public static boolean isPseudo(int id) {
    return id <= MISSING;
  }

  public int size() {
    return FIRST_OWN + own.size();
  }

  public Op get(int id) {
    return id < FIRST_OWN ? OpCatalogue.get(id) : own.get(id - FIRST_OWN);
  }

  /** The ops of this graph that the catalogue lacks. */
  public List<Op> unregistered() {
    return Collections.unmodifiableList(own);
  }

  public int intern(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    return intern(bytes, 0, bytes.length);
  }

  public int intern(byte[] data, int start, int end) {
    int id = OpCatalogue.find(data, start, end);
    if (id != SpanIndex.ABSENT) {
      return id;
    }
    int index = ownIndex.putIfAbsent(data, start, end, own.size());
    if (index == SpanIndex.ABSENT) {
      index = own.size();
      own.add(new Op(FIRST_OWN + index, new Span(data, start, end), null));
    }
    return FIRST_OWN + index;
  }

  /** Gives nodes that call a function by name its signature; null takes it away. */
  public void defineFunction(String name, @Nullable OpDef signature) {
    Op op = get(intern(name));
    if (!op.isRegistered()) {
      op.define(signature);
    }
  }
}
