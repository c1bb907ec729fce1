package dev.graphmill.io.formats;

import dev.graphmill.io.Companions;
import dev.graphmill.io.FileFormat;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.keras.Hdf5Format;
import dev.graphmill.io.keras.KerasJsonFormat;
import dev.graphmill.io.keras.KerasMetadataFormat;
import dev.graphmill.io.keras.KerasZipFormat;
import dev.graphmill.io.keras.ShardedWeightsFormat;
import dev.graphmill.io.layered.LayeredFormat;
import dev.graphmill.io.tflite.TfliteFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The registry of file formats. A new format is one line here. */
public final class Formats {
  /** The first that recognises a file reads it. */
  private static final List<FileFormat> ALL =
      List.of(
          new EventFileFormat(),
          new GraphDefFormat(),
          new MetaGraphFormat(),
          new SavedModelFormat(),
          new TfjsFormat(),
          new MlirFormat());

  private static final List<LayeredFormat> LAYERED =
      List.of(
          new TfliteFormat(),
          new Hdf5Format(),
          new KerasZipFormat(),
          new KerasMetadataFormat(),
          new ShardedWeightsFormat(),
          new KerasJsonFormat());

  private Formats() {}

  /** The format without a GraphDef that a file's first bytes show; null if they show none. */
  public static @Nullable LayeredFormat layeredByContent(FileHead head) {
    return LAYERED.stream().filter(format -> format.recognises(head)).findFirst().orElse(null);
  }

  /** The same for a file's name. */
  public static @Nullable LayeredFormat layeredByName(String path) {
    String name = FileHead.fileNameOf(path);
    // macOS leaves a file whose name starts so beside each one that it copies.
    return LAYERED.stream()
        .filter(format -> !name.startsWith("._") && format.isPromisedBy(name))
        .findFirst()
        .orElse(null);
  }

  public static List<FileFormat> all() {
    return ALL;
  }

  /** The files that belong to the model at a path, going by its name; null if it has none. */
  public static @Nullable Companions companionsOf(String path) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    for (FileFormat format : ALL) {
      Companions companions = format.companionsOf(name);
      if (companions != null) {
        return companions;
      }
    }
    return null;
  }

  /** Whether a user who sees this name expects a graph, so that finding none is an error. */
  public static boolean promisesGraph(String path) {
    String name = FileHead.fileNameOf(path);
    return ALL.stream().anyMatch(format -> format.isPromisedBy(name));
  }
}
