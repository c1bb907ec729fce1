package dev.graphmill.integration.micro;

import dev.graphmill.engine.Presets;
import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelGraph;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.OutputForm;
import dev.graphmill.io.reader.ModelReader;
import dev.graphmill.options.Options;
import dev.graphmill.rewrite.GraphRewriter;
import dev.graphmill.rewrite.driver.PassManager;
import dev.graphmill.wire.Span;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.tensorflow.proto.GraphDef;

/** The whole {@code xla} preset, from serialized bytes, beside protobuf's parse of those bytes. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 8, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(
    value = 1,
    jvmArgs = {"-XX:+UseParallelGC", "-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})
public class ClusteringBenchmark {
  private static final PassManager PIPELINE = new PassManager(Presets.stagesOf("xla"));

  /** A graph file, or a kind of {@link GeneratedGraphs} and a number of nodes. */
  @Param({
    "../shared/corpus/tensorflow-jit/opens2s_gnmt_mixed_precision.pbtxt.gz",
    "chain:10000",
    "chain:100000",
    "layers:10000",
    "layers:100000",
    "training:10000",
    "training:100000",
    "loops:10000",
    "loops:100000"
  })
  public String graph;

  private byte[] bytes;

  @Setup
  public void load() throws IOException {
    Matcher generated = Pattern.compile("([a-z]+):(\\d+)").matcher(graph);
    bytes =
        generated.matches()
            ? GeneratedGraphs.of(generated.group(1), Integer.parseInt(generated.group(2)))
                .toByteArray()
            : new ModelReader()
                .readGraphs(ModelSource.of(Path.of(graph)))
                .encode(OutputForm.BINARY)
                .toArray();
  }

  @Benchmark
  public GraphDef parseFrom() throws IOException {
    return GraphDef.parseFrom(bytes);
  }

  @Benchmark
  public PassManager.Report pipeline() {
    return PIPELINE.run(rewriter(), this::rewriter);
  }

  private GraphRewriter rewriter() {
    ModelGraph model = ModelGraph.ofGraphDef(Span.of(bytes));
    return new GraphRewriter(model, Endpoints.NONE, List.of(), ModelFolder.NONE, Options.DEFAULTS);
  }
}
