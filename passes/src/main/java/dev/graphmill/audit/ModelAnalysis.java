package dev.graphmill.audit;

import dev.graphmill.io.Companions;
import dev.graphmill.io.FileFormat;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.Weight;
import dev.graphmill.io.formats.Formats;
import dev.graphmill.io.layered.LayeredModel;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.Table;
import dev.graphmill.tables.Analysis;
import dev.graphmill.tables.LayeredSubject;
import dev.graphmill.tables.Rows;
import dev.graphmill.tables.Subject;
import dev.graphmill.tables.profile.ServingWork;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@code models} table, but for the gravest finding, which is known only when all are in. */
public final class ModelAnalysis implements Analysis {
  @Override
  public List<Table<?>> tables() {
    return List.of(ModelRow.MODELS);
  }

  @Override
  public void run(Subject subject, Rows rows) {
    if (!subject.isMainGraph()) {
      return;
    }
    MetaGraph meta = subject.model().meta();
    FileFormat.Shards shards = subject.file().shards();
    rows.add(
        ModelRow.MODELS,
        new ModelRow(
            subject.source().path(),
            subject.file().formatName(),
            subject.file().stored().length()
                + companionBytes(subject.source())
                + (shards == null ? 0 : shards.bytes()),
            meta == null ? null : meta.tensorFlowVersion(),
            ifSound(
                () ->
                    Optional.ofNullable(subject.kerasObjects())
                        .map(keras -> keras.kerasVersion)
                        .orElse(null)),
            ifSound(() -> subject.weights().parameters()),
            ifSound(() -> new ServingWork(subject).total()),
            subject.file().sha256(),
            null,
            null,
            null));
  }

  @Override
  public void run(LayeredSubject subject, Rows rows) {
    LayeredModel model = subject.model();
    rows.add(
        ModelRow.MODELS,
        new ModelRow(
            subject.source().path(),
            model.format,
            subject.stored().length() + model.companionBytes,
            null,
            model.kerasVersion,
            model.hasAllWeights ? Weight.parameters(model.weights) : null,
            model.multiplyAdds,
            ModelFile.sha256(subject.stored()),
            null,
            null,
            null));
  }

  /** A broken model still gets its row. The audit's rules say what is wrong with it. */
  private static <T> @Nullable T ifSound(Supplier<@Nullable T> figure) {
    try {
      return figure.get();
    } catch (GraphException broken) {
      return null;
    }
  }

  private static long companionBytes(ModelSource source) {
    Companions companions = Formats.companionsOf(source.path());
    try {
      return companions == null
          ? 0
          : companions.in(source.folder()).values().stream()
              .mapToLong(size -> Math.max(0, size))
              .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
