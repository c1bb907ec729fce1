package dev.graphmill.export;

import dev.graphmill.storage.Archive;
import dev.graphmill.storage.Entry;
import dev.graphmill.storage.FolderState;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Neighbours;
import dev.graphmill.storage.Storage;
import dev.graphmill.storage.Store;
import dev.graphmill.warehouse.FileRow;
import dev.graphmill.wire.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Checks that a model in storage is still the one that a run read. */
final class Originals {
  private final Storage storage;
  private final Map<String, Archive> archives = new HashMap<>();

  Originals(Storage storage) {
    this.storage = storage;
  }

  /**
   * Returns the folder that a SavedModel's other files come from, and null for any other model.
   *
   * @throws Refusal if the model has changed, or is gone and needed
   */
  @Nullable Neighbours check(FileRow file, String sha256) throws IOException {
    boolean contained = !file.path().equals(file.source());
    boolean needsFolder =
        FolderState.isSavedModel(file.path()) && (!contained || Archive.isArchive(file.source()));
    Store store = storage.at(file.source());
    Entry source = store.stat(file.source());
    if (source == null || source.kind() != Entry.Kind.FILE) {
      if (needsFolder) {
        throw new Refusal("the original is gone, and its variables and assets with it.");
      }
      return null;
    }
    if (contained) {
      if (!FolderState.hash(FolderState.version(source)).equals(file.folderState())) {
        throw changed("the file that holds it has");
      }
      String entry = file.path().substring(file.source().length() + Locations.INSIDE.length());
      return needsFolder
          ? archives
              .computeIfAbsent(file.source(), unused -> new Archive(storage, source))
              .folderOf(entry)
          : null;
    }
    try (InputStream in = store.open(file.source())) {
      if (source.size() != file.bytes() || !sha256(in::transferTo).equals(sha256)) {
        throw changed("its graph has");
      }
    }
    if (!Objects.equals(FolderState.of(storage, file.source()), file.folderState())) {
      throw changed("its variables or assets have");
    }
    return needsFolder ? Neighbours.of(storage, file.source()) : null;
  }

  private static Refusal changed(String what) {
    return new Refusal(what + " changed since the run. Optimize it again.");
  }

  static String sha256(ModelWriter.Content content) throws IOException {
    MessageDigest digest = Bytes.sha256();
    content.writeTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    return HexFormat.of().formatHex(digest.digest());
  }
}
