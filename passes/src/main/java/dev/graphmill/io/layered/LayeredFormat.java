package dev.graphmill.io.layered;

import dev.graphmill.io.FileHead;
import dev.graphmill.io.ModelSource;
import dev.graphmill.wire.Span;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One kind of model file that holds no GraphDef. A new one is listed in {@code Formats}. */
public interface LayeredFormat {
  boolean recognises(FileHead head);

  /** Whether a user who sees this lower-case name expects such a model. */
  boolean isPromisedBy(String fileName);

  /** Whether the file is read with another one beside it, and so is no model of its own. */
  default boolean isShard(ModelSource source) throws IOException {
    return false;
  }

  /**
   * Parses a whole file, after any gzip has been expanded. Nothing in it is run or followed.
   *
   * @return null if the file proves to be no model, or only a part of one
   * @throws GraphException if it is damaged or past a limit
   */
  @Nullable LayeredModel read(Span file, ModelSource source) throws IOException;
}
