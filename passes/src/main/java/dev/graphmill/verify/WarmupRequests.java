package dev.graphmill.verify;

import dev.graphmill.io.TfRecords;
import dev.graphmill.io.WarmupLog;
import dev.graphmill.tensor.Tensor;
import dev.graphmill.tensor.TensorProtos;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads a warm-up file: TFRecords that each hold one of TensorFlow Serving's PredictionLogs. */
public final class WarmupRequests {
  private static final long MAX_TENSOR_BYTES = 1 << 30;

  private WarmupRequests() {}

  /** Whether a request is for one of these signatures. In doubt, it is. */
  public static boolean callAnyOf(Requests.Warmup warmup, Set<String> signatures) {
    try {
      return parse(warmup).stream()
          .map(request -> request.signature().isEmpty() ? "serving_default" : request.signature())
          .anyMatch(signatures::contains);
    } catch (CannotRun unreadable) {
      return true;
    }
  }

  static List<ServingRequest> parse(Requests.Warmup warmup) throws CannotRun {
    List<ServingRequest> requests = new ArrayList<>();
    int number = 1;
    try {
      TfRecords records = new TfRecords(Span.of(warmup.records()));
      for (Span log = records.next(); log != null; log = records.next()) {
        requests.addAll(requestsOf(origin(number), log));
        number++;
      }
    } catch (IOException | WireException e) {
      throw CannotRun.badInput(origin(number) + " is damaged: " + e.getMessage());
    }
    return requests;
  }

  private static String origin(int number) {
    return "record " + number + " of " + Requests.Warmup.FILE;
  }

  private static List<ServingRequest> requestsOf(String origin, Span record) throws CannotRun {
    WarmupLog log = WarmupLog.parse(record);
    Map<String, ServingRequest.Value> values = new LinkedHashMap<>();
    switch (log.kind()) {
      case PREDICT ->
          log.tensors().forEach((key, proto) -> values.put(key, dtype -> decode(proto)));
      case CLASSIFY, REGRESS, MULTI_INFERENCE -> {
        byte[][] examples = log.examples();
        values.put(
            ServingRequest.ONLY_INPUT,
            dtype -> Tensor.ofStrings(new long[] {examples.length}, examples));
      }
      default ->
          throw CannotRun.badInput(
              origin + " is no Predict, Classify, Regress or MultiInference log");
    }
    return log.signatures().stream().map(name -> new ServingRequest(origin, name, values)).toList();
  }

  private static Tensor decode(Span proto) throws CannotRun {
    Tensor tensor = TensorProtos.decode(proto.data(), proto.start(), proto.end(), MAX_TENSOR_BYTES);
    if (tensor == null) {
      throw CannotRun.badInput("is given a tensor that does not decode");
    }
    return tensor;
  }
}
