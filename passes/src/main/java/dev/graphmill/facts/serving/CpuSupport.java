package dev.graphmill.facts.serving;

import dev.graphmill.facts.xla.CompiledBodies;
import dev.graphmill.facts.xla.KernelTable;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.AttrsKey;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.FactTable;
import dev.graphmill.ops.Ops;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Whether TensorFlow can run a node on a CPU, by its kernel registry and a sweep of layouts. */
public enum CpuSupport {
  RUNS,
  /** Its layout needs oneDNN, which TensorFlow turns on only for some processors. */
  LAYOUT_NEEDS_ONEDNN,
  LAYOUT_REFUSED,
  /** A session does not even open a graph with such a node at its top level. */
  NO_KERNEL;

  private static final AttrsKey<CpuSupport> KEY = AttrsKey.besidesAnnotations();

  private static final Map<String, CpuSupport> CHANNELS_FIRST =
      FactTable.rows(CpuSupport.class, "cpu-layouts.tsv").stream()
          .collect(Collectors.toUnmodifiableMap(row -> row[0], row -> ofLayout(row[2])));

  private static CpuSupport ofLayout(String withOneDnn) {
    return switch (withOneDnn) {
      case "runs" -> LAYOUT_NEEDS_ONEDNN;
      case "refused" -> LAYOUT_REFUSED;
      default -> NO_KERNEL;
    };
  }

  /** {@link #RUNS} for a custom op, of which nothing is known. */
  public static CpuSupport of(Site site) {
    if (!site.body().op(site.node()).isRegistered() || site.body().is(site.node(), Ops.CONST)) {
      return RUNS;
    }
    return site.attrs().remember(KEY, attrs -> judge(site));
  }

  private static CpuSupport judge(Site site) {
    // TensorFlow replaces AccumulateNV2 before it looks for kernels, and its own ops start with
    // "_".
    if (site.op().equals("AccumulateNV2") || site.op().startsWith("_")) {
      return RUNS;
    }
    if (!KernelTable.hasKernel("CPU", site.body(), site.node())) {
      return NO_KERNEL;
    }
    CpuSupport ifChannelsFirst = CHANNELS_FIRST.get(site.op());
    return ifChannelsFirst != null && isChannelsFirst(site.attrs()) ? ifChannelsFirst : RUNS;
  }

  /** The op Conv spells its layouts out, since it takes any rank. */
  public static boolean isChannelsFirst(Attrs attrs) {
    String layout = attrs.string("data_format");
    return layout.startsWith("NC") || layout.equals("CHANNELS_FIRST");
  }

  /**
   * The functions that a CPU's own kernels never run: those that XLA compiles, and the GPU's form
   * of a function that also has one for the CPU.
   */
  public static Set<Body> exemptBodies(Graph graph) {
    List<GraphFunction> forGpu =
        graph.functions().stream()
            .filter(function -> function.attrs().string("api_preferred_device").equals("GPU"))
            .toList();
    Set<Body> exempt = new HashSet<>(CompiledBodies.of(graph));
    CallGraph.of(graph).reachableFrom(forGpu).forEach(function -> exempt.add(function.body()));
    return exempt;
  }
}
