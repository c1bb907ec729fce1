package dev.graphmill.view;

import dev.graphmill.engine.MillPlan;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelSource;
import dev.graphmill.page.Page;
import dev.graphmill.page.Pool;
import dev.graphmill.tables.drift.GraphDiff;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The page of {@code graphmill view}. */
public final class ViewPage {
  private static final String ZOOM_LIBRARY = "d3/7.9.0/dist/d3.min.js";

  /** One file: the only one, or before or after. */
  private record Side(String path, List<Drawing> graphs) {}

  private record Data(
      List<Side> sides,
      List<Drawing.Facts> facts,
      List<Layout> layouts,
      int memberHeight,
      List<GraphDiff.Change> variables,
      List<String> notes) {}

  private final Model model;
  private final @Nullable Comparison comparison;
  private final Pool<Drawing.Facts> facts = new Pool<>();
  private final Pool<Layout.Problem> problems = new Pool<>();

  /** Compares the model with the other, or else with what the plan's passes make of it, if any. */
  public ViewPage(
      ModelSource source, @Nullable ModelSource other, MillPlan plan, Endpoints endpoints)
      throws IOException {
    model = Model.read(source, endpoints, plan.options());
    if (other != null) {
      comparison = Comparison.withFile(model.requireGraphs(), other, plan, endpoints);
    } else {
      comparison =
          plan.pipeline() == null
              ? null
              : Comparison.withRewrite(model.requireGraphs(), plan, endpoints);
    }
  }

  /** What went wrong in the audit or the rewrite. The page says it too. */
  public List<String> warnings() {
    Set<String> warnings = new LinkedHashSet<>(model.faults());
    if (comparison != null) {
      warnings.addAll(comparison.warnings());
      warnings.addAll(comparison.after().faults());
    }
    return List.copyOf(warnings);
  }

  /** The TF.js shards whose weights the page tells of. */
  public List<Path> shards() {
    return (comparison == null ? Stream.of(model) : Stream.of(model, comparison.after()))
        .flatMap(side -> side.shards().stream())
        .toList();
  }

  /** The names are what the page calls the model, and its second version if it has one. */
  public String html(String name, String otherName) {
    List<Side> sides = new ArrayList<>();
    Set<String> notes = new LinkedHashSet<>();
    if (comparison == null) {
      sides.add(draw(name, model, index -> Changes.NONE));
    } else {
      Comparison compared = comparison;
      sides.add(draw(name, model, index -> compared.changes(index, true)));
      sides.add(draw(otherName, comparison.after(), index -> compared.changes(index, false)));
      notes.add(comparison.origin());
    }
    notes.addAll(warnings());
    Data data =
        new Data(
            sides,
            facts.values(),
            problems.values().parallelStream().map(Layout::of).toList(),
            Layout.MEMBER_HEIGHT,
            comparison == null ? List.of() : comparison.variables(),
            List.copyOf(notes));
    return Page.render("view", List.of(ZOOM_LIBRARY), Map.of("path", name), data);
  }

  private Side draw(String name, Model side, IntFunction<Changes> changes) {
    List<Drawable> graphs = side.drawables();
    return new Side(
        name,
        IntStream.range(0, graphs.size())
            .mapToObj(
                index ->
                    new DrawingBuilder(graphs.get(index), changes.apply(index), facts)
                        .draw(side.findingsOf(index), problems))
            .toList());
  }
}
