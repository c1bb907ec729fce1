package dev.graphmill.export;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.OutputForm;
import dev.graphmill.io.formats.SavedModelFormat;
import dev.graphmill.io.mlir.Islands;
import dev.graphmill.io.mlir.MlirFile;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The forms that a user can ask for, by the extension of each. */
public enum Encoding {
  PB,
  PBTXT,
  MLIR,
  /** One signature as a plain frozen graph. No extension asks for it. */
  GRAPHDEF;

  private static final Pattern OWN_EXTENSION =
      Pattern.compile("(?i)(\\.(pb|pbtxt|txt|graphdef|mlir))?(\\.gz)?$");

  public String extension() {
    return this == GRAPHDEF ? ".pb" : "." + name().toLowerCase(Locale.ROOT);
  }

  /** The form that a file's name asks for, if any. */
  public static @Nullable Encoding ofName(String name) {
    for (Encoding encoding : values()) {
      if (name.toLowerCase(Locale.ROOT).endsWith(encoding.extension())) {
        return encoding;
      }
    }
    return null;
  }

  /** A path with this form's extension in place of its own. */
  String rename(String path) {
    if (this == GRAPHDEF && SavedModelFormat.isGraphFile(path)) {
      return path.substring(0, path.lastIndexOf('/') + 1)
          + "frozen.pb"; // loaders would take the old name for a SavedModel
    }
    return OWN_EXTENSION.matcher(path).replaceFirst(extension());
  }

  public ByteBuffer encode(ModelFile file, Endpoints endpoints, Islands islands) {
    // In its own form, a file that no pass has changed keeps its very bytes.
    return switch (this) {
      case GRAPHDEF ->
          throw new IllegalStateException("A frozen graph is made from the whole model");
      case PB ->
          file.encode(file.isText() || file.isGzip() ? OutputForm.BINARY : OutputForm.OWN).buffer();
      case PBTXT ->
          file.encode(
                  !file.isText() || file.isGzip() || file.isMlir()
                      ? OutputForm.TEXT
                      : OutputForm.OWN)
              .buffer();
      case MLIR -> MlirFile.write(file, endpoints.inputs(), endpoints.outputs(), islands).buffer();
    };
  }
}
