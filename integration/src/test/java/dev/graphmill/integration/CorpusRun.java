package dev.graphmill.integration;

import dev.graphmill.testing.Shared;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** One local {@code optimize} of the public corpus, which several tests compare with. */
final class CorpusRun {
  private static Path folder;

  private CorpusRun() {}

  static Path corpus() {
    return Shared.path("corpus");
  }

  static synchronized Path folder() throws IOException {
    if (folder == null) {
      Path target = Site.ROOT.resolve("integration/target/corpus-warehouse");
      Runs.LOCAL.at(target.toString()).delete(target.toString());
      Runs.graphmill("optimize", corpus(), "--out", target);
      folder = target;
    }
    return folder;
  }

  static List<String> snapshot() throws IOException {
    return Runs.snapshot(Runs.warehouse(folder()), corpus());
  }
}
