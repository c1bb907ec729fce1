package dev.graphmill.format;

import java.io.ByteArrayInputStream;
import java.io.InputStream;

/** A file that is already in memory. */
final class BytesSource implements ModelSource {
  private final String name;
  private final byte[] content;

  BytesSource(String name, byte[] content) {
    this.name = name;
    this.content = content;
  }

  @Override
  public String path() {
    return name;
  }

  @Override
  public long size() {
    return content.length;
  }

  @Override
  public long modifiedMillis() {
    return 0;
  }

  @Override
  public InputStream open() {
    return new ByteArrayInputStream(content);
  }

  @Override
  public ModelFolder folder() {
    return ModelFolder.NONE;
  }
}
