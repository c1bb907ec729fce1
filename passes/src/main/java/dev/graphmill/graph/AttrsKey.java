package dev.graphmill.graph;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Names one thing that {@link Attrs#remember} keeps. Declare it as a constant.
 *
 * @param <T> the class of what is kept
 */
public final class AttrsKey<T> {
  private static final AtomicInteger COUNT = new AtomicInteger();

  final int id = COUNT.getAndIncrement();

  static int count() {
    return COUNT.get();
  }
}
