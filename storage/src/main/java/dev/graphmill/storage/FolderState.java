package dev.graphmill.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.graphmill.io.Companions;
import dev.graphmill.io.formats.Formats;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Notices, without reading them, that a model's companion files, such as its weights, have changed.
 */
public final class FolderState {
  private FolderState() {}

  /**
   * A hash of the names, sizes and times of the files that the model loads, then a colon and the
   * same for its other companions. Null for a format that has none.
   */
  public static @Nullable String of(Storage storage, String location) throws IOException {
    return look(storage, location).state();
  }

  /** What {@link #of} gives, and the size of the files that the model loads. */
  record Seen(@Nullable String state, long loadedBytes) {}

  static Seen look(Storage storage, String location) throws IOException {
    Companions companions = Formats.companionsOf(location);
    if (companions == null) {
      return new Seen(null, 0);
    }
    StoredFolder folder = new StoredFolder(storage, location);
    List<String> loaded = new ArrayList<>();
    List<String> others = new ArrayList<>();
    long loadedBytes = 0;
    for (String relative : companions.in(folder).keySet()) {
      Entry file = folder.seen(relative);
      if (file != null) {
        boolean isLoaded = requireNonNull(companions.roleOf(relative)).affectsAnswers();
        (isLoaded ? loaded : others).add(relative + version(file));
        loadedBytes += isLoaded ? file.size() : 0;
      }
    }
    return new Seen(
        hash(String.join("\n", loaded)) + ":" + hash(String.join("\n", others)), loadedBytes);
  }

  /** Whether the files that the model loads are as a run found them, if it recorded that. */
  public static boolean loadsTheSame(Storage storage, String location, @Nullable String recorded)
      throws IOException {
    String now = recorded == null ? null : of(storage, location);
    return recorded == null
        || now == null
        || recorded.startsWith(now.substring(0, now.indexOf(':')));
  }

  /**
   * A string that changes when the file does. It prefers the ETag, which stays the same when equal
   * bytes are uploaded again.
   */
  public static String version(Entry file) {
    return "\0"
        + file.size()
        + "\0"
        + (file.etag().isEmpty() ? file.modifiedMillis() : file.etag());
  }

  public static String hash(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
  }
}
