package dev.graphmill.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.storage.ArchiveCursor.Header;
import dev.graphmill.storage.ArchiveCursor.Kind;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/** A tar file, or several joined end to end, read as a stream. */
final class TarCursor implements ArchiveCursor {
  private static final int BUFFER_BYTES = 1 << 16;
  private static final int RECORD_BYTES = TarConstants.DEFAULT_RCDSIZE;

  /** How many zeros may follow an archive, so that a gzip bomb cannot hide there. */
  private static final int MOST_PADDING = 256 << 20;

  private final SeekingStream plain;
  private final boolean gzip;
  private MarkedTar tar;

  /** The library takes the end of the stream for the end of the archive. This tells them apart. */
  private static final class MarkedTar extends TarArchiveInputStream {
    private boolean sawEndMark;

    MarkedTar(InputStream plain) {
      super(plain, RECORD_BYTES, UTF_8.name());
    }

    @Override
    protected boolean isEOFRecord(byte @Nullable [] record) {
      boolean end = super.isEOFRecord(record);
      sawEndMark |= end && record != null;
      return end;
    }
  }

  /** The JDK looks for another gzip member only if the stream says that it has bytes at hand. */
  private static final class AlwaysAvailable extends FilterInputStream {
    AlwaysAvailable(InputStream stored) {
      super(stored);
    }

    @Override
    public int available() {
      return 1;
    }
  }

  TarCursor(InputStream stored, boolean gzip) throws IOException {
    this.gzip = gzip;
    try {
      InputStream expanded =
          gzip ? new GZIPInputStream(new AlwaysAvailable(stored), BUFFER_BYTES) : stored;
      plain = new SeekingStream(new BufferedInputStream(expanded, BUFFER_BYTES));
      tar = new MarkedTar(plain);
    } catch (IOException e) {
      stored.close();
      throw e;
    }
  }

  @Override
  public @Nullable Header next() throws IOException {
    TarArchiveEntry last = tar.getCurrentEntry();
    if (!gzip && last != null && !last.isSparse()) {
      plain.passOver(tar);
    }
    while (true) {
      TarArchiveEntry entry = tar.getNextEntry();
      if (entry == null) {
        if (!tar.sawEndMark) {
          throw new EOFException("The archive ends too early");
        }
        if (!skipPadding()) {
          return null;
        }
        tar = new MarkedTar(plain);
      } else if (!entry.isCheckSumOK()) {
        throw ArchiveCursor.damaged("The header of " + entry.getName() + " fails its checksum");
      } else if (!entry.isDirectory()) {
        return new Header(
            entry.getName(),
            entry.getRealSize(),
            entry.getModTime().getTime(),
            kindOf(entry),
            entry.getLinkName());
      }
    }
  }

  /** Returns whether anything follows. Reading to the end makes gzip compare its checksum. */
  private boolean skipPadding() throws IOException {
    for (int skipped = 0; skipped < MOST_PADDING; skipped++) {
      plain.mark(1);
      int next = plain.read();
      if (next != 0) {
        plain.reset();
        return next > 0;
      }
    }
    throw new GraphException(ErrorCode.LIMIT_EXCEEDED, "Over 256 MiB of zeros follow the archive");
  }

  private static Kind kindOf(TarArchiveEntry entry) {
    if (entry.isSymbolicLink() || entry.isLink()) {
      return entry.isLink() ? Kind.HARD_LINK : Kind.SYMBOLIC_LINK;
    }
    boolean special = entry.isFIFO() || entry.isBlockDevice() || entry.isCharacterDevice();
    return special ? Kind.SPECIAL : Kind.FILE;
  }

  @Override
  public InputStream content() {
    return CloseShieldInputStream.wrap(tar);
  }

  @Override
  public void close() throws IOException {
    tar.close();
  }
}
