package dev.graphmill.io;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One input file, wherever it is stored. */
public interface ModelSource {
  /** What the {@code path} column shows. */
  String path();

  long size();

  long modifiedMillis();

  InputStream open() throws IOException;

  /** The folder that holds the file: a SavedModel's variables and assets are below it. */
  ModelFolder folder();

  /** Whether the file is an asset of a SavedModel: its data, which is never rewritten. */
  default boolean isAsset() throws IOException {
    return false;
  }

  /** The whole file, if it is in memory and a reader may keep the array. */
  default byte @Nullable [] bytesAtHand() {
    return null;
  }

  static ModelSource of(Path file) throws IOException {
    return LocalFile.of(file);
  }

  /** Bytes with no folder. The name only helps to word errors. */
  static ModelSource of(String name, byte[] content) {
    return new BytesSource(name, UnsafeByteOperations.unsafeWrap(content), null);
  }

  /** The same for bytes in several parts, which are not copied. */
  static ModelSource of(String name, List<ByteBuffer> parts) {
    ByteString content =
        ByteString.copyFrom(parts.stream().map(UnsafeByteOperations::unsafeWrap).toList());
    boolean oneArray =
        parts.size() == 1
            && parts.get(0).hasArray()
            && parts.get(0).array().length == content.size();
    return new BytesSource(name, content, oneArray ? parts.get(0).array() : null);
  }
}
