package dev.graphmill.page;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Numbers distinct values, so that a page holds each once however often it is used. */
public final class Pool<T> {
  private final Map<T, Integer> indices = new LinkedHashMap<>();

  public int indexOf(T value) {
    return indices.computeIfAbsent(value, unused -> indices.size());
  }

  public int size() {
    return indices.size();
  }

  /** In the order of their indices. */
  public List<T> values() {
    return List.copyOf(indices.keySet());
  }
}
