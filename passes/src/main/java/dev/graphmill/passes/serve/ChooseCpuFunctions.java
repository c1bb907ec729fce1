package dev.graphmill.passes.serve;

import dev.graphmill.graph.CallGraph;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.Ops;
import dev.graphmill.options.Option;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import java.util.List;
import java.util.Locale;
import org.tensorflow.proto.FunctionDef;

/**
 * Keras 2 saves each LSTM and GRU twice, and TensorFlow picks the cuDNN one on a GPU. While that
 * choice is open, nothing may be done to the other. This points each call at a plain copy of it.
 */
public final class ChooseCpuFunctions implements Pass {
  static final Option<Boolean> KEEP_GPU =
      Option.flag(
          "serve.keep-gpu-functions",
          false,
          "Keep the cuDNN form of recurrent layers, for a server with a GPU.");

  private static final PassInfo INFO =
      new PassInfo(
              "choose-cpu-functions",
              "Keeps only the CPU variant of a function that also has a cuDNN variant.")
          .mayChange("On a GPU, the layer no longer runs as a cuDNN kernel.")
          .options(KEEP_GPU);
  private static final List<String> MARKS =
      List.of(
          "api_implements",
          "api_preferred_device",
          "time_major",
          "go_backwards",
          "forward_function_name",
          "backward_function_name");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Graph graph, GraphRewriter rewriter) {
    CallGraph calls = rewriter.calls();
    for (GraphFunction function : graph.functions()) {
      if (!function.attrs().has("api_implements")
          || !function.attrs().string("api_preferred_device").equals("CPU")) {
        continue;
      }
      List<Site> sites =
          calls.sites(function).stream()
              .filter(
                  site ->
                      site.body().isRewritable()
                          && site.body().is(site.node(), Ops.PARTITIONED_CALL))
              .toList();
      if (sites.isEmpty()) {
        continue;
      }
      if (rewriter.options().get(KEEP_GPU)
          || sites.stream().anyMatch(ChooseCpuFunctions::asksForGpu)) {
        rewriter.decline(function, "may-run-on-gpu");
        continue;
      }
      FunctionDef.Builder copy = function.toProto().toBuilder();
      MARKS.forEach(copy::removeAttr);
      copy.getSignatureBuilder().setName(rewriter.freshFunctionName(function.name() + "_cpu"));
      String name = rewriter.addFunction(copy.build()).name();
      sites.forEach(
          site ->
              rewriter
                  .of(site.body())
                  .unreviewed()
                  .redirectCalls(site.node(), function.name(), name));
    }
  }

  private static boolean asksForGpu(Site site) {
    return site.body().device(site.node()).toUpperCase(Locale.ROOT).contains("GPU");
  }
}
