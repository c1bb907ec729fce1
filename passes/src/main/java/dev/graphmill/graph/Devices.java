package dev.graphmill.graph;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.wire.Bytes;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.SpanIndex;
import dev.graphmill.wire.WireException;
import java.util.ArrayList;
import java.util.List;

/** One graph's device strings, numbered. The empty device is 0. */
final class Devices {
  private final List<Span> spans = new ArrayList<>();
  private final List<String> texts = new ArrayList<>();
  private final SpanIndex index =
      new SpanIndex(4, (id, data, start, end) -> spans.get(id).equals(new Span(data, start, end)));

  Devices() {
    intern("");
  }

  int intern(String device) {
    byte[] bytes = device.getBytes(UTF_8);
    return intern(bytes, 0, bytes.length);
  }

  int intern(byte[] data, int start, int end) {
    int id = index.putIfAbsent(data, start, end, spans.size());
    if (id != SpanIndex.ABSENT) {
      return id;
    }
    Span span = new Span(data, start, end);
    if (!Bytes.isUtf8(data, start, end)) {
      throw new WireException("the device at byte " + start + " is not UTF-8", false);
    }
    spans.add(span);
    texts.add(span.text());
    return spans.size() - 1;
  }

  String text(int id) {
    return texts.get(id);
  }

  Span bytes(int id) {
    return spans.get(id);
  }
}
