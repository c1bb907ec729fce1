package dev.graphmill.names;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.graphmill.format.MetaGraph;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Renames the nodes that TensorFlow would refuse to import, and reports each new name. */
public final class LegalizeNames implements Pass {
  private static final PassInfo INFO =
      new PassInfo("legalize-names", "Renames nodes whose names TensorFlow refuses.")
          .mayChange("Inputs and outputs are renamed too; `pass_notes` has the new names.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    for (Body body : graph.bodies()) {
      Map<String, String> renamed =
          body.isRewritable() ? rename(body, rewriter.of(body)) : Map.of();
      if (renamed.isEmpty()) {
        continue;
      }
      updateColocation(body, rewriter.of(body), renamed);
      MetaGraph meta = rewriter.meta();
      if (meta != null && body.function() == null) {
        // Protection goes by node and not by name, so it stays as it is.
        meta.replace(new ContainerNames(renamed).update(meta.withoutGraph()));
      }
    }
  }

  private static Map<String, String> rename(Body body, Rewriter rewriter) {
    Map<String, String> renamed = new HashMap<>();
    Map<String, Integer> lastSuffix = new HashMap<>();
    for (int node : body.nodes()) {
      String old = body.name(node);
      if (!old.isEmpty() && legalize(old).equals(old)) {
        continue;
      }
      String stem = old.split("@", -1)[0];
      String base = legalize(stem.isEmpty() ? body.opName(node) : stem);
      String name = base;
      while (name.isEmpty() || body.find(name) != Body.NONE) {
        name = base + lastSuffix.merge(base, 1, Integer::sum);
      }
      rewriter.note(node, "new_name", name);
      rewriter.rename(node, name);
      renamed.put(old, name);
    }
    return renamed;
  }

  /** Each byte that may not stand where it does becomes a dot. */
  private static String legalize(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    for (int at = 0; at < bytes.length; at++) {
      boolean anywhere = bytes[at] > 0 && Character.isLetterOrDigit(bytes[at]);
      if (!anywhere && (at == 0 || "_/>-".indexOf(bytes[at]) < 0)) {
        bytes[at] = '.';
      }
    }
    return new String(bytes, UTF_8);
  }

  private static void updateColocation(Body body, Rewriter rewriter, Map<String, String> renamed) {
    Map<String, String> groups = new HashMap<>();
    renamed.forEach((old, name) -> groups.put("loc:@" + old, "loc:@" + name));
    for (int node : body.nodes()) {
      List<String> before = body.attrs(node).strings(Attrs.COLOCATION);
      List<String> after = before.stream().map(group -> groups.getOrDefault(group, group)).toList();
      if (!after.equals(before)) {
        rewriter.setAttr(node, Attrs.COLOCATION, AttrValues.strings(after));
      }
    }
  }
}
