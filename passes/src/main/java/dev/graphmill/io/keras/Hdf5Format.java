package dev.graphmill.io.keras;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.graphmill.io.BoundedJson;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.layered.LayeredFormat;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keras's HDF5 files: a whole model, only weights, or the weights of an unzipped model. */
public final class Hdf5Format implements LayeredFormat {
  static final String FORMAT = "keras-h5";
  static final String UNZIPPED_WEIGHTS = "model.weights.h5";

  private static final Span SIGNATURE = Span.of("\u0089HDF\r\n\u001a\n".getBytes(ISO_8859_1));
  private static final int SMALLEST_USER_BLOCK = 512;
  private static final Pattern NAME = Pattern.compile("(?s).*\\.(h5|hdf5|hdf)(\\.gz)?");

  /** The signature may follow a block of the user's, whose size is a power of two. */
  static boolean isHdf5(Span start) {
    for (long at = 0;
        at + SIGNATURE.length() <= start.length();
        at = Math.max(SMALLEST_USER_BLOCK, 2 * at)) {
      int from = start.start() + (int) at;
      if (SIGNATURE.equals(new Span(start.data(), from, from + SIGNATURE.length()))) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean recognises(FileHead head) {
    return isHdf5(head.bytes());
  }

  @Override
  public boolean isPromisedBy(String fileName) {
    return NAME.matcher(fileName).matches();
  }

  @Override
  public boolean isShard(ModelSource source) throws IOException {
    return ShardedWeightsFormat.isListedShard(source);
  }

  @Override
  public @Nullable LayeredModel read(Span file, ModelSource source) throws IOException {
    LayeredModel model = startModel(source, UNZIPPED_WEIGHTS);
    boolean isModel = Hdf5Contents.read(file, model) || !model.format.equals(FORMAT);
    LostWeights.ofLayers(model);
    return isModel ? model : null;
  }

  /**
   * With the config beside the weights, if those have the name that they get in an unzipped model.
   */
  static LayeredModel startModel(ModelSource source, String unzippedName) throws IOException {
    ModelFolder folder = source.folder();
    boolean unzipped =
        source.path().endsWith("/" + unzippedName)
            && folder.size(KerasZipFormat.CONFIG) != ModelFolder.ABSENT;
    LayeredModel model = new LayeredModel(unzipped ? "keras" : FORMAT);
    for (String name :
        unzipped ? List.of(KerasZipFormat.CONFIG, KerasZipFormat.METADATA) : List.<String>of()) {
      long size = folder.size(name);
      if (size != ModelFolder.ABSENT) {
        model.companionBytes += size;
        KerasZipFormat.readJson(
            name,
            Span.of(folder.read(name, 0, (int) Math.min(size, BoundedJson.LARGEST_BYTES + 1))),
            model);
      }
    }
    return model;
  }
}
