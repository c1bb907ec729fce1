package dev.graphmill.io.keras;

import dev.graphmill.wire.Span;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Keras stores bfloat16 as HDF5's opaque type with an empty tag, on which jHDF fails. A string type
 * of the same width is declared in as many bytes, so jHDF is shown that.
 */
final class UntaggedBytes {
  /** A message's header, then the class and its flags. The width follows. */
  private static final byte[] DECLARATION =
      HexFormat.of().parseHex("0300080001000000" + "15000000");

  private static final int CLASS_AT = 8;
  private static final byte STRING_CLASS = 0x13;

  private UntaggedBytes() {}

  /** A copy of an HDF5 file with those types changed; null if it has none. */
  static byte @Nullable [] declaredAsStrings(Span file) {
    byte[] copy = null;
    int length = DECLARATION.length;
    for (int at = file.start(); at + length <= file.end(); at++) {
      if (file.data()[at] == DECLARATION[0]
          && Arrays.equals(file.data(), at, at + length, DECLARATION, 0, length)) {
        if (copy == null) {
          copy = Arrays.copyOfRange(file.data(), file.start(), file.end());
        }
        copy[at - file.start() + CLASS_AT] = STRING_CLASS;
      }
    }
    return copy;
  }
}
