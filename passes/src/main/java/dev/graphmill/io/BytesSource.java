package dev.graphmill.io;

import com.google.protobuf.ByteString;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** A file that is already in memory. */
@SuppressWarnings("ArrayRecordComponent") // never compared
record BytesSource(String path, ByteString content, byte @Nullable [] bytesAtHand)
    implements ModelSource {
  @Override
  public long size() {
    return content.size();
  }

  @Override
  public long modifiedMillis() {
    return 0;
  }

  @Override
  public InputStream open() {
    return content.newInput();
  }

  @Override
  public ModelFolder folder() {
    return ModelFolder.NONE;
  }
}
