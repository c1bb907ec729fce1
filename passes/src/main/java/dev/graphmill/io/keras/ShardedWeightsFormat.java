package dev.graphmill.io.keras;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.graphmill.io.BoundedJson;
import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.layered.LayeredFormat;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.limits.Limits;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keras weights in several files. {@code NAME.weights.json} lists the shards, {@code
 * NAME_00000.weights.h5} and so on, and stands for the model.
 */
public final class ShardedWeightsFormat implements LayeredFormat {
  private static final String SUFFIX = ".weights.json";
  private static final Pattern SHARD = Pattern.compile("(?s)(.*)_\\d{5}\\.weights\\.h5");
  private static final Pattern START =
      Pattern.compile("\\{\\s*(\"metadata\":\\s*\\{[^{}]*},\\s*)?\"weight_map\":");

  @Override
  public boolean recognises(FileHead head) {
    return head.fileName().endsWith(SUFFIX) && startsLikeIndex(head.bytes());
  }

  private static boolean startsLikeIndex(Span file) {
    return START
        .matcher(
            new String(
                file.data(),
                file.start(),
                Math.min(file.length(), FileHead.FIRST_BYTES),
                ISO_8859_1))
        .lookingAt();
  }

  @Override
  public boolean isPromisedBy(String fileName) {
    return false;
  }

  @Override
  public LayeredModel read(Span file, ModelSource source) throws IOException {
    ModelFolder folder = source.folder();
    LayeredModel model = Hdf5Format.startModel(source, KerasZipFormat.SHARDS);
    boolean whole = true;
    for (String shard : LostWeights.shardsIn(KerasConfig.parse(file))) {
      long size = folder.size(shard);
      if (size == ModelFolder.ABSENT) {
        LostWeights.noteShard(model, shard);
        whole = false;
      } else if (size >= Limits.FILE_BYTES) {
        throw Limits.tooLarge();
      } else {
        model.companionBytes += size;
        Hdf5Contents.read(Span.of(folder.read(shard, 0, (int) size)), model);
        whole &= model.hasAllWeights;
      }
    }
    model.hasAllWeights = whole;
    LostWeights.ofLayers(model);
    return model;
  }

  static boolean isListedShard(ModelSource source) throws IOException {
    String name = source.path().substring(source.path().lastIndexOf('/') + 1);
    Matcher shard = SHARD.matcher(name);
    return shard.matches()
        && shardsListedBy(source.folder(), shard.group(1) + SUFFIX).contains(name);
  }

  /** None, unless the folder has such a file and it is a sound index. */
  static Set<String> shardsListedBy(ModelFolder folder, String index) throws IOException {
    long size = folder.size(index);
    if (size == ModelFolder.ABSENT || size > BoundedJson.LARGEST_BYTES) {
      return Set.of();
    }
    Span json = Span.of(folder.read(index, 0, (int) size));
    try {
      return startsLikeIndex(json) ? LostWeights.shardsIn(KerasConfig.parse(json)) : Set.of();
    } catch (GraphException damaged) {
      return Set.of(); // The index gets that error when its own turn comes.
    }
  }
}
