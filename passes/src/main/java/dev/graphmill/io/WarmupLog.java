package dev.graphmill.io;

import com.google.protobuf.ByteString;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One record of the file that TensorFlow Serving warms a model up with: a PredictionLog.
 *
 * @param request the serialized request of that kind
 */
public record WarmupLog(Kind kind, Span request) {
  public static final String FILE = "assets.extra/tf_serving_warmup_requests";
  private static final int MAX_FILE_BYTES = 1 << 30;

  /** In the order of their fields in PredictionLog, after one for a log that has none of them. */
  public enum Kind {
    EMPTY,
    CLASSIFY,
    REGRESS,
    MULTI_INFERENCE,
    SESSION_RUN,
    PREDICT,
    PREDICT_STREAMED
  }

  private static final int FIRST_KIND = 2;
  private static final int REQUEST = 1;

  // Fields of the requests. A MultiInferenceRequest has tasks, each with its own ModelSpec.
  private static final int MODEL_SPEC = 1;
  private static final int TASKS = 1;
  private static final int INPUT = 2;
  private static final int OUTPUT_FILTER = 3;
  private static final int SIGNATURE_NAME = 3;

  // Fields of a map's entry, of Input, and of its two kinds of list.
  private static final int KEY = 1;
  private static final int VALUE = 2;
  private static final int EXAMPLE_LIST = 1;
  private static final int EXAMPLE_LIST_WITH_CONTEXT = 2;
  private static final int EXAMPLES = 1;
  private static final int CONTEXT = 2;

  /** The bytes of a model's warm-up file; none if it has no such file. */
  public static byte[] fileIn(ModelFolder folder) throws IOException {
    long size = folder.size(FILE);
    if (size > MAX_FILE_BYTES) {
      throw new GraphException(ErrorCode.LIMIT_EXCEEDED, FILE + " is past the limit of 1 GiB");
    }
    return size <= 0 ? new byte[0] : folder.read(FILE, 0, (int) size);
  }

  /** This and the other methods throw a {@link WireException} on bytes that are no such message. */
  public static WarmupLog parse(Span record) {
    WarmupLog log = new WarmupLog(Kind.EMPTY, Span.EMPTY);
    WireReader fields = record.reader();
    while (fields.next()) {
      int kind = fields.field() - FIRST_KIND + 1;
      if (kind > 0 && kind < Kind.values().length && fields.wireType() == WireReader.BYTES) {
        log = new WarmupLog(Kind.values()[kind], fields.span().field(REQUEST));
      }
    }
    return log;
  }

  /** The signatures that it calls, with an empty name for the default one. */
  public List<String> signatures() {
    return (kind == Kind.MULTI_INFERENCE ? all(request, TASKS) : List.of(request))
        .stream().map(call -> call.field(MODEL_SPEC).field(SIGNATURE_NAME).text()).toList();
  }

  /** A Predict request's serialized tensors, by their keys. */
  public Map<String, Span> tensors() {
    Map<String, Span> tensors = new LinkedHashMap<>();
    all(request, INPUT).forEach(entry -> tensors.put(entry.field(KEY).text(), entry.field(VALUE)));
    return tensors;
  }

  /** The keys of the outputs that a Predict request asks for; none if it wants them all. */
  public List<String> outputFilter() {
    return all(request, OUTPUT_FILTER).stream().map(Span::text).toList();
  }

  /** The serialized examples of any other request. Joining two messages' bytes merges them. */
  public byte[][] examples() {
    Span input = request.field(INPUT);
    Span withContext = input.field(EXAMPLE_LIST_WITH_CONTEXT);
    Span list = withContext.length() > 0 ? withContext : input.field(EXAMPLE_LIST);
    ByteString context = ByteString.copyFrom(withContext.field(CONTEXT).buffer());
    return all(list, EXAMPLES).stream()
        .map(example -> context.concat(ByteString.copyFrom(example.buffer())).toByteArray())
        .toArray(byte[][]::new);
  }

  private static List<Span> all(Span message, int field) {
    List<Span> values = new ArrayList<>();
    WireReader fields = message.reader();
    while (fields.next()) {
      if (fields.isBytes(field)) {
        values.add(fields.span());
      }
    }
    return values;
  }
}
