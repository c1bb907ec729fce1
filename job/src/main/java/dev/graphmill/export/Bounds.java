package dev.graphmill.export;

import static java.util.Objects.requireNonNull;

import dev.graphmill.io.Companions;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.storage.Glob;
import dev.graphmill.storage.Locations;
import dev.graphmill.storage.Selection;
import dev.graphmill.storage.Storage;
import dev.graphmill.warehouse.RunManifest;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which files under the inputs may be copied. Those that {@code --exclude} named may not, nor may
 * what a link leads to outside the inputs, since whoever can write a link could have any file
 * published.
 *
 * @param inputs the locations that the run listed
 * @param inputByReal the same, by their real locations
 */
public record Bounds(
    Storage storage,
    Selection selection,
    Set<String> inputs,
    Map<String, String> inputByReal,
    boolean followLinks)
    implements Serializable {
  static final String LEADS_OUT = "a link that leads out of the inputs";

  static Bounds of(Storage storage, RunManifest run, boolean followLinks) throws IOException {
    RunManifest.InputRecord inputs = run.request().inputs();
    Map<String, String> byReal = new HashMap<>();
    Set<String> listed = inputs == null ? Set.of() : Set.copyOf(inputs.listed());
    for (String input : listed) {
      byReal.put(storage.at(input).realLocation(input), input);
    }
    List<Glob> exclude = run.valuesOf("--exclude").stream().map(Glob::new).toList();
    return new Bounds(
        storage,
        new Selection(inputs == null ? "" : inputs.base(), List.of(), exclude),
        listed,
        byReal,
        followLinks);
  }

  /** For a command that was given one model. */
  public static Bounds ofOneModel(Storage storage, boolean followLinks) {
    return new Bounds(
        storage, new Selection("", List.of(), List.of()), Set.of(), Map.of(), followLinks);
  }

  boolean excludes(String location, String relative) {
    return selection.excludes(location, relative);
  }

  /** Whether --exclude names this file, or the one among the inputs that it is a link to. */
  boolean excludes(String location) throws IOException {
    if (selection.exclude().isEmpty()) {
      return false;
    }
    String linked = amongInputs(real(location));
    return excludes(location, selection.relative(location))
        || (linked != null && excludes(linked, selection.relative(linked)));
  }

  /**
   * Whether this lies in a folder of the inputs by its path, and in none once links are followed.
   */
  boolean leadsOut(String location) throws IOException {
    return !followLinks
        && holderOf(location, inputs) != null
        && amongInputs(real(location)) == null;
  }

  /** The one of these that is the location, or holds it; null if there is none. */
  private static @Nullable String holderOf(String location, Set<String> folders) {
    String above = location;
    while (!folders.contains(above)) {
      if (above.equals(Locations.parent(above))) {
        return null;
      }
      above = Locations.parent(above);
    }
    return above;
  }

  /** What the run calls a real location; null if it is outside the inputs. */
  @Nullable String amongInputs(String real) {
    String holder = holderOf(real, inputByReal.keySet());
    return holder == null ? null : inputByReal.get(holder) + real.substring(holder.length());
  }

  String real(String location) throws IOException {
    return storage.at(location).realLocation(location);
  }

  /**
   * Takes those that may not be copied out of a model's companions. What the model needs to load
   * stays in spite of --exclude.
   *
   * @param relative the graph's path under the inputs
   * @return a warning for each link that was taken out
   * @throws CannotExport if the model loads a file that may not be copied
   */
  public List<String> restrict(
      Set<String> files, String graph, String relative, Companions companions, Needs needs)
      throws IOException {
    List<String> warnings = new ArrayList<>();
    boolean stored = !graph.contains(Locations.INSIDE);
    for (String file : List.copyOf(files)) {
      String location = Locations.child(Locations.parent(graph), file);
      Companions.Role role = requireNonNull(companions.roleOf(file));
      boolean excluded =
          stored ? excludes(location) : excludes(location, Targets.folderOf(relative) + file);
      if (excluded && role != Companions.Role.CHECKPOINT && !needs.isAsset(file)) {
        files.remove(file);
      } else if (stored && leadsAway(graph, file, role)) {
        if (role == Companions.Role.CHECKPOINT || needs.isAsset(file)) {
          throw new CannotExport(
              file + " is " + LEADS_OUT + ". --follow-links copies what it leads to.");
        }
        files.remove(file);
        warnings.add("left out " + file + ", " + LEADS_OUT + "; --follow-links copies it");
      }
    }
    return warnings;
  }

  private boolean leadsAway(String graph, String file, Companions.Role role) throws IOException {
    if (followLinks || !Locations.isLocal(graph)) {
      return false;
    }
    String real = real(Locations.child(Locations.parent(graph), file));
    if (amongInputs(real) != null
        || Locations.isWithin(real, real(Locations.parent(graph)))
        || Locations.isWithin(real, Locations.parent(real(graph)))) {
      return false;
    }
    // The passes follow the links that models are known to have, as those of a shared checkpoint.
    return role == Companions.Role.LOOSE
        || ModelFolder.holding(Path.of(graph)).size(file) == ModelFolder.ABSENT;
  }
}
