package dev.graphmill.graph;

import dev.graphmill.wire.Interner;
import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.List;

/** One graph's device strings, numbered. The empty device is 0. */
final class Devices {
  private final Interner ids = new Interner(4);
  private final List<String> texts = new ArrayList<>();

  Devices() {
    intern(Span.EMPTY);
  }

  int intern(String device) {
    return device.isEmpty() ? 0 : intern(Span.of(device));
  }

  int intern(Span device) {
    int id = ids.intern(device);
    if (id == texts.size()) {
      texts.add(device.text());
    }
    return id;
  }

  String text(int id) {
    return texts.get(id);
  }

  Span bytes(int id) {
    return ids.get(id);
  }
}
