package dev.graphmill.storage;

import static java.util.Objects.requireNonNull;

import dev.graphmill.format.ModelFolder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.List;
import org.apache.commons.io.IOUtils;

/** A model's folder, in a store or an archive, with what it takes to copy files out of it. */
public interface Neighbours extends ModelFolder {
  /** The relative paths of the plain files at or under a name. */
  List<String> filesUnder(String name) throws IOException;

  /** Opens a file that {@link #filesUnder} named. */
  InputStream open(String relative) throws IOException;

  @Override
  default byte[] read(String relative, long offset, int length) throws IOException {
    if (size(relative) == ABSENT) {
      throw new NoSuchFileException(relative);
    }
    try (InputStream in = open(requireNonNull(Locations.confined(relative)))) {
      in.skipNBytes(offset);
      return IOUtils.readFully(in, length);
    }
  }

  /** Those of the file at a location. */
  static Neighbours of(Storage storage, String location) {
    return new StoredFolder(storage, Locations.parent(location));
  }
}
