package dev.graphmill.integration.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * One whole process, from start to exit.
 *
 * @param peakBytes the most resident memory seen in it and its children together; 0 without /proc
 */
record ProcessCost(double seconds, long peakBytes) {
  private static final long SAMPLE_MILLIS = 250;

  static ProcessCost of(List<String> command, Map<String, String> environment, Path log)
      throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().putAll(environment);
    long start = System.nanoTime();
    Process process = builder.start();
    CompletableFuture<Long> end = process.onExit().thenApply(unused -> System.nanoTime());
    long peak = 0;
    while (!process.waitFor(SAMPLE_MILLIS, TimeUnit.MILLISECONDS)) {
      peak =
          Math.max(
              peak,
              Stream.concat(Stream.of(process.toHandle()), process.descendants())
                  .mapToLong(ProcessCost::residentBytes)
                  .sum());
    }
    if (process.exitValue() != 0) {
      throw new IOException(command + " failed:\n" + Files.readString(log));
    }
    return new ProcessCost((end.join() - start) / 1e9, peak);
  }

  private static long residentBytes(ProcessHandle process) {
    try (Stream<String> lines =
        Files.lines(Path.of("/proc", String.valueOf(process.pid()), "status"))) {
      return lines
          .filter(line -> line.startsWith("VmRSS:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
          .sum();
    } catch (IOException | UncheckedIOException gone) {
      return 0;
    }
  }

  static ProcessCost median(List<ProcessCost> runs) {
    return runs.stream()
        .sorted(Comparator.comparingDouble(ProcessCost::seconds))
        .toList()
        .get(runs.size() / 2);
  }
}
