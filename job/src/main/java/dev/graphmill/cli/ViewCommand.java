package dev.graphmill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.engine.MillPlan;
import dev.graphmill.export.SingleOutput;
import dev.graphmill.io.ModelSource;
import dev.graphmill.storage.Storage;
import dev.graphmill.view.ViewPage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "view",
    description = "Draw one model, or before and after, as an offline HTML page. Needs no Spark.",
    footer = {
      "  graphmill view model.pb --to model.html",
      "  graphmill view saved_model_folder --passes serve --to served.html",
      "  graphmill view v1.pb v2.pb --to changes.html"
    })
final class ViewCommand extends Subcommand {
  @Parameters(
      index = "0",
      paramLabel = "MODEL",
      description = "A graph file, or a SavedModel's folder.")
  Path model;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "OTHER",
      description = "A later version, to compare with.")
  @Nullable Path other;

  @Option(
      names = "--to",
      paramLabel = "FILE.html",
      required = true,
      order = 0,
      description = "The page to write.")
  Path page;

  @Option(
      names = "--passes",
      paramLabel = "LIST",
      split = ",",
      order = 10,
      description = "Draw the model before and after these passes and presets. Default: no passes.")
  @Nullable List<String> passes;

  @Option(
      names = "--keep",
      paramLabel = "REGEX",
      order = 11,
      description = "Also protect the nodes whose names match.")
  List<String> keep = new ArrayList<>();

  @Mixin GraphOptions graph;
  @Mixin JarOptions jars = new JarOptions();

  @Override
  public Integer call() throws IOException {
    jars.load();
    Path first = SingleFile.locate(model);
    Path second = other == null ? null : SingleFile.locate(other);
    MillPlan plan = plan();
    List<String> models =
        Stream.of(first, second).filter(Objects::nonNull).map(ViewCommand::absolute).toList();
    SingleOutput output =
        new SingleOutput(new Storage(Map.of()), absolute(page), SingleOutput.Kind.PAGE, models);

    ViewPage view =
        new ViewPage(
            ModelSource.of(first),
            second == null ? null : ModelSource.of(second),
            plan,
            graph.endpoints());
    byte[] html =
        view.html(model.toString(), Objects.toString(other, model + ", rewritten")).getBytes(UTF_8);
    output.write(
        out -> out.write(html),
        Stream.concat(models.stream(), view.shards().stream().map(ViewCommand::absolute)).toList());
    out().println(Text.printable("Wrote " + page + " (" + Text.bytes(html.length) + ")"));
    view.warnings().forEach(this::warn);
    return 0;
  }

  private MillPlan plan() throws IOException {
    return MillPlan.parse(
        List.of(),
        passes == null ? null : String.join(",", passes),
        graph.plan(List.of(), null).options().given(),
        keep,
        false);
  }

  private static String absolute(Path path) {
    return path.toAbsolutePath().normalize().toString();
  }
}
