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
  final boolean readsAnnotations;

  public AttrsKey() {
    this(true);
  }

  private AttrsKey(boolean readsAnnotations) {
    this.readsAnnotations = readsAnnotations;
  }

  /** For work that reads no annotation, so that nodes which differ only in those can share it. */
  public static <T> AttrsKey<T> besidesAnnotations() {
    return new AttrsKey<>(false);
  }

  static int count() {
    return COUNT.get();
  }
}
