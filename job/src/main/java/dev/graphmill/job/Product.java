package dev.graphmill.job;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Facts about this build. */
public final class Product {
  private Product() {}

  public static String version() {
    return Objects.toString(Product.class.getPackage().getImplementationVersion(), "development");
  }

  /** The jar that the launcher runs; null under spark-submit, which ships the jar itself. */
  public static @Nullable String launcherJar() {
    return System.getProperty("graphmill.jar");
  }
}
