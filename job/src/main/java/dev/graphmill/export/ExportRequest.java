package dev.graphmill.export;

import dev.graphmill.io.mlir.Islands;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What {@code export} was asked for.
 *
 * @param where a SQL condition that chooses the rewrites; null for all of them
 * @param encoding null for each model's own
 * @param islands how MLIR text is written
 * @param signature the one to make a frozen graph of; null for the default
 * @param unverified which rewrites give way to their originals
 * @param all whether to write the models that were not chosen, and every other file, too
 * @param newVersions whether a version that has changed gets a number that a server has not seen
 * @param followLinks whether to copy what a link leads to outside the inputs
 * @param overwrite whether to replace a file that is in the way, although no export wrote it
 * @param dryRun whether to change nothing
 */
public record ExportRequest(
    String folder,
    @Nullable String where,
    @Nullable Encoding encoding,
    Islands islands,
    @Nullable String signature,
    Unverified unverified,
    boolean all,
    boolean newVersions,
    boolean followLinks,
    boolean overwrite,
    boolean dryRun)
    implements Serializable {
  /** What becomes of a rewrite that TensorFlow has not found equal. */
  public enum Unverified {
    WRITE,
    /**
     * The original is written if {@code --verify} was to check the rewrite, and could not run it.
     */
    WRITE_UNLESS_TRIED,
    KEEP_ORIGINAL
  }
}
