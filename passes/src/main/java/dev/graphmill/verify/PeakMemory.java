package dev.graphmill.verify;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.tensorflow.proto.GraphDef;

/**
 * Measures what a server holds for one model. TensorFlow keeps memory, so this needs a fresh
 * process.
 */
final class PeakMemory {
  private PeakMemory() {}

  /**
   * Loads the request's second graph and answers its requests. The measurement has that peak on
   * both sides.
   */
  static Verdict of(VerifyRequest request) {
    try {
      Program whole = HostEffectGuard.secured(Program.of(request.calls(), request.after()));
      List<ServingRequest> requests = ServingRequest.allOf(request.requests());
      Set<Program.Call> called = new LinkedHashSet<>();
      for (ServingRequest one : requests) {
        called.add(whole.callFor(one));
      }
      Program served =
          called.isEmpty() ? whole : new Program(whole.graph(), whole.setup(), List.copyOf(called));
      NativeSession.open(GraphDef.getDefaultInstance(), request.server().config()).close();
      long idle = bytes(ProcessHandle.current(), "VmRSS");
      try (NativeSession session = served.load(request.server().config())) {
        for (Step step : Script.of(served, requests, session, RandomInputs.GUESSES).firstRound()) {
          step.run(session);
        }
      }
      long peak = bytes(ProcessHandle.current(), "VmHWM") - idle;
      return peak > 0
          ? Verdict.measured(List.of(Measurement.ofMemory((double) peak, (double) peak)))
          : Verdict.notRun("this system does not tell a process's peak memory");
    } catch (CannotRun e) {
      return Verdict.notRun(String.valueOf(e.getMessage()));
    }
  }

  /**
   * One figure of a process's memory, as Linux tells it; 0 elsewhere, and once the process has
   * ended.
   */
  static long bytes(ProcessHandle process, String key) {
    try (Stream<String> lines =
        Files.lines(Path.of("/proc", String.valueOf(process.pid()), "status"))) {
      return lines
          .filter(line -> line.startsWith(key + ":"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
          .sum();
    } catch (IOException | UncheckedIOException gone) {
      return 0;
    }
  }
}
