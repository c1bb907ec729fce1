package dev.graphmill.format;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** One input file, wherever it is stored. */
public interface ModelSource {
  /** What the {@code path} column shows. */
  String path();

  long size();

  long modifiedMillis();

  InputStream open() throws IOException;

  /** The folder that holds the file: a SavedModel's variables and assets are below it. */
  ModelFolder folder();

  static ModelSource of(Path file) throws IOException {
    return LocalFile.of(file);
  }

  /** Bytes with no folder. The name only helps to word errors. */
  static ModelSource of(String name, byte[] content) {
    return new BytesSource(name, content);
  }
}
