package dev.graphmill.testing;

import dev.graphmill.io.ModelSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Small models in every format, which make_registry.py wrote with Keras and TFLite. */
public final class Registry {
  private Registry() {}

  public static Path unpack(Path folder) throws IOException {
    try (ZipInputStream zip =
        new ZipInputStream(Registry.class.getResourceAsStream("/registry.zip"))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        if (!entry.isDirectory()) {
          Files.createDirectories(folder.resolve(entry.getName()).getParent());
          Files.copy(zip, folder.resolve(entry.getName()));
        }
      }
    }
    return folder;
  }

  /** The tables that an audit has for models of every format. */
  public static Collected audit(ModelSource source) throws IOException {
    return Collected.from(Collected.analysing("findings", "models", "layers", "tensors"), source);
  }

  /** The findings above {@code info}, as "severity rule node: message". */
  public static List<String> graveFindings(ModelSource source) throws IOException {
    return audit(source).rows("findings").stream()
        .filter(row -> !row.get("severity").toString().equals("info"))
        .map(
            row ->
                "%s %s %s: %s"
                    .formatted(
                        row.get("severity"), row.get("rule"), row.get("node"), row.get("message")))
        .toList();
  }
}
