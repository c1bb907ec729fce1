package dev.graphmill.export;

import static java.util.Objects.requireNonNull;

import dev.graphmill.engine.FrozenGraph;
import dev.graphmill.engine.KeptCompanions;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.Companions;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.NewCheckpoint;
import dev.graphmill.io.mlir.Islands;
import dev.graphmill.io.reader.ModelReader;
import dev.graphmill.schemas.FileRow;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.UsageException;
import dev.graphmill.storage.Audience;
import dev.graphmill.storage.Audiences;
import dev.graphmill.storage.Retries;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes a task's items. What is wrong with one of them is a refusal, and the others go on. */
final class ItemWriter implements Closeable {
  private final @Nullable Encoding encoding;
  private final @Nullable String signature;
  private final ExportTask.Setting setting;
  private final ModelWriter writer;
  private final Audiences audiences;
  private final Audience readersOfRun;
  private final Originals originals;
  private final ExportResult result;

  ItemWriter(ExportTask.Setting setting, ExportResult result) throws IOException {
    this.encoding = setting.request().encoding();
    this.signature = setting.request().signature();
    this.setting = setting;
    this.writer = new ModelWriter(setting.target(), result::noteClaim);
    this.audiences = new Audiences(setting.bounds().storage(), setting.target().root());
    this.readersOfRun =
        Objects.requireNonNullElse(audiences.of(setting.runFolder()), Audience.OWNER);
    this.originals = new Originals(setting.bounds().storage(), setting.contentColumn());
    this.result = result;
  }

  /** The bytes and the checkpoint are those of the rewrite, if that is the version to write. */
  void write(ExportItem item, List<ByteBuffer> rewritten, @Nullable NewCheckpoint weights)
      throws IOException {
    String path = item.file().path();
    try {
      if (item.version() == ExportItem.Version.COPY) {
        write(item, out -> copy(item.file(), out), null, null);
      } else {
        writeModel(item, rewritten, weights);
      }
    } catch (CannotExport | GraphException | UsageException e) {
      result.refuse(path, e.getMessage());
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    } catch (IOException e) {
      if (!Retries.isLasting(e)) {
        throw e; // It may pass, so Spark runs the task again.
      }
      result.refuse(path, Retries.describe(e));
    }
  }

  private void copy(FileRow file, OutputStream out) throws IOException {
    try (InputStream in = originals.open(file)) {
      setting.serverConfig().copy(in, out, warning -> result.warn(file.path(), warning));
    }
  }

  private void writeModel(
      ExportItem item, List<ByteBuffer> rewritten, @Nullable NewCheckpoint weights)
      throws IOException {
    FileRow file = item.file();
    originals.check(file, item.sha256());
    List<ByteBuffer> bytes =
        item.version() == ExportItem.Version.ORIGINAL
            ? List.of(originals.read(file, item.sha256()))
            : rewritten;
    if (encoding == Encoding.GRAPHDEF) {
      ModelFolder folder =
          originals.companionsOf(file) == null ? ModelFolder.NONE : folderOf(file, weights);
      FrozenGraph frozen =
          FrozenGraph.of(parse(file, bytes), folder, file.path(), signature, Endpoints.NONE);
      originals.checkCompanions(file);
      place(item, FileContent.of(frozen.bytes()), null);
      result.noteTensors(item.place().relative(), frozen.describe());
      return;
    }
    Islands islands = setting.request().islands();
    // The run stores MLIR with one op to an island.
    boolean merges =
        islands == Islands.MERGED
            && item.version() == ExportItem.Version.REWRITTEN
            && Encoding.ofName(file.path()) == Encoding.MLIR;
    Encoding form = encoding == null && merges ? Encoding.MLIR : encoding;
    FileContent content =
        form == null
            ? FileContent.of(bytes)
            : FileContent.of(form.encode(parse(file, bytes), Endpoints.NONE, islands));
    if (form == Encoding.MLIR) {
      place(item, content, null);
      return;
    }
    boolean changed =
        originals.companionsOf(file) != null && !sha256(item, content).equals(item.sha256());
    write(item, content, changed ? parse(file, bytes) : null, weights);
  }

  /** The task has checked a rewrite against its recorded hash, so that need not be made again. */
  private String sha256(ExportItem item, FileContent content) throws IOException {
    String recorded = item.file().optimizedSha256();
    boolean asStored = encoding == null && item.version() == ExportItem.Version.REWRITTEN;
    return asStored && recorded != null ? recorded : content.sha256();
  }

  /** The model is what the content holds; null if that is the original, byte for byte. */
  private void write(
      ExportItem item,
      FileContent content,
      @Nullable ModelFile changed,
      @Nullable NewCheckpoint weights)
      throws IOException {
    FileRow file = item.file();
    Companions companions = originals.companionsOf(file);
    if (companions == null) {
      place(item, content, null);
      return;
    }
    ModelFolder folder = folderOf(file, weights);
    KeptCompanions kept = KeptCompanions.all(companions, folder);
    if (changed != null) {
      KeptCompanions.Original original =
          () -> parse(file, List.of(originals.read(file, item.sha256()))).graphs();
      kept = kept.after(changed, original, companions, folder);
    }
    if (!item.place().replaces()) {
      // The folder's first graph has decided about the files that only describe the model.
      kept.sizes()
          .keySet()
          .removeIf(name -> !requireNonNull(companions.roleOf(name)).affectsAnswers());
    }
    Needs needs = new Needs(() -> changed != null ? changed : parse(file, content));
    List<String> warnings =
        setting
            .bounds()
            .restrict(kept.sizes().keySet(), file.path(), item.source(), companions, needs);
    CompanionCopy copy = new CompanionCopy(folder, companions, kept);
    place(
        item,
        content,
        new ModelWriter.Attached(copy, needs, () -> originals.checkCompanions(file)));
    Stream.concat(warnings.stream(), copy.warnings().stream())
        .forEach(warning -> result.warn(file.path(), warning));
  }

  private void place(ExportItem item, FileContent content, ModelWriter.@Nullable Attached attached)
      throws IOException {
    Readers readers = new Readers(audiences, item.file().source(), readersOfRun);
    result.noteWritten(
        item,
        writer.write(item.place(), setting.labeller().labelOf(item), content, readers, attached));
  }

  private static ModelFile parse(FileRow file, FileContent content) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    content.writeTo(bytes);
    return parse(file, List.of(ByteBuffer.wrap(bytes.toByteArray())));
  }

  private ModelFolder folderOf(FileRow file, @Nullable NewCheckpoint weights) throws IOException {
    return weights == null ? originals.folderOf(file) : weights.over(originals.folderOf(file));
  }

  private static ModelFile parse(FileRow file, List<ByteBuffer> bytes) throws IOException {
    return new ModelReader().readGraphs(ModelSource.of(file.path(), bytes));
  }

  @Override
  public void close() throws IOException {
    originals.close();
  }
}
