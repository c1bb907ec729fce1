package dev.graphmill.integration.micro;

import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.OutputForm;
import dev.graphmill.io.mlir.Islands;
import dev.graphmill.io.mlir.MlirFile;
import dev.graphmill.io.reader.ModelReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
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

/**
 * Reading the same graphs as MLIR and in protobuf's text format. The figure to compare is {@code
 * megabytes} a second.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.Throughput)
@OutputTimeUnit(TimeUnit.SECONDS)
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(
    value = 1,
    jvmArgsAppend = {"-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"})
public class MlirBenchmark {
  /** Counts what is read, which JMH reports as a rate. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.OPERATIONS)
  public static class Input {
    public double megabytes;
  }

  /** A graph of many small nodes, and one that is mostly weights. */
  @Param({
    "../shared/corpus/tensorflow-net/graph/InceptionV3.meta",
    "../shared/corpus/mtcnn/mtcnn.pb"
  })
  public String graph = "";

  @Param({"pbtxt", "mlir"})
  public String format = "";

  private byte[] text = new byte[0];

  @Setup
  public void write() throws IOException {
    ModelFile file = new ModelReader().readGraphs(ModelSource.of(Path.of(graph)));
    text =
        (format.equals("mlir")
                ? MlirFile.write(file, List.of(), List.of(), Islands.SINGLE)
                : file.encode(OutputForm.TEXT))
            .toArray();
  }

  @Benchmark
  public ModelFile read(Input input) throws IOException {
    input.megabytes += text.length / 1e6;
    return new ModelReader().readGraphs(ModelSource.of("graph." + format, text));
  }
}
