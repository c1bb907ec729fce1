package dev.graphmill.io.reader;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import dev.graphmill.io.Gzip;
import dev.graphmill.io.ModelFile;
import dev.graphmill.io.ModelFolder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.io.OutputForm;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.testing.GraphText;
import dev.graphmill.wire.Span;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SavedModel;

class ModelReaderTest {
  private static final GraphDef GRAPH =
      GraphText.parse("x = Placeholder(); y = AddV2(x, float[64,64])");
  private static final String TEXT = TextFormat.printer().printToString(GRAPH);

  private static Reading read(String name, byte[] content) throws IOException {
    return new ModelReader().read(ModelSource.of(name, content));
  }

  private static byte[] gzip(byte[] content) {
    return Gzip.compress(Span.of(content)).toArray();
  }

  private static GraphException refusal(String name, byte[] content) {
    return assertThrows(GraphException.class, () -> read(name, content));
  }

  @Test
  void contentDecidesTheFormat() throws IOException {
    MetaGraphDef meta = MetaGraphDef.newBuilder().setGraphDef(GRAPH).build();
    SavedModel model = SavedModel.newBuilder().addMetaGraphs(meta).addMetaGraphs(meta).build();
    Map<String, Message> messages =
        Map.of("graphdef", GRAPH, "metagraph", meta, "savedmodel", model);
    for (Map.Entry<String, Message> entry : messages.entrySet()) {
      byte[] text = TextFormat.printer().printToString(entry.getValue()).getBytes(UTF_8);
      for (byte[] content : List.of(entry.getValue().toByteArray(), text, gzip(text))) {
        for (String name : List.of("a.pb", "A.PBTXT", "notes.txt", "model.h5")) {
          ModelFile file = read(name, content).file();
          assertThat(file.formatName()).startsWith(entry.getKey());
          assertThat(file.graphs().get(0).graph().toProto()).isEqualTo(GRAPH);
          assertThat(file.encode(OutputForm.OWN).toArray()).isEqualTo(content);
        }
      }
    }
  }

  @Test
  void textAsEditorsSaveItReadsAlike() throws IOException {
    for (String text :
        List.of(
            "\ufeff" + TEXT,
            TEXT.replace("\n", "\r\n"),
            "\n\n" + "# caf\u00e9\n".repeat(2000) + TEXT)) {
      assertThat(read("graph.txt", text.getBytes(UTF_8)).file().graphs().get(0).graph().toProto())
          .isEqualTo(GRAPH);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          EMPTY_FILE | ''
          GIT_LFS_POINTER | version https://git-lfs.github.com/spec/v1
          HTML_PAGE | <!DOCTYPE html><html>
          TEXT_SYNTAX | module attributes {tf.versions = {}} {
          NOT_A_GRAPH | item { id: 1 }
          NOT_A_GRAPH | node { name: "no op" }
          TEXT_SYNTAX | node { name: "x" op "y" }
          """)
  void badFileIsNamedForItsCause(ErrorCode code, String content) {
    assertThat(refusal("model.pb", content.getBytes(UTF_8)).code()).isEqualTo(code);
  }

  @Test
  void syntaxErrorHasLineAndColumn() {
    assertThat(refusal("a.pbtxt", "node {\n  nome: 1\n}".getBytes(UTF_8)).getMessage())
        .startsWith("Line 2, column 3");
  }

  @Test
  void everyCutInsideANodeIsTruncation() {
    byte[] whole = GRAPH.toByteArray();
    for (int length : new int[] {3, 9, 100, 5000, whole.length - 1}) {
      assertThat(refusal("a.pb", Arrays.copyOf(whole, length)).code())
          .isEqualTo(ErrorCode.TRUNCATED);
    }
    assertThat(refusal("a.pb.gz", Arrays.copyOf(gzip(whole), 500)).code())
        .isEqualTo(ErrorCode.TRUNCATED);
  }

  @Test
  void deepNestingIsRefused() {
    String text = "node { name: 'a' op: 'B' " + "attr { key: 'k' value { func { ".repeat(5000);
    assertThat(refusal("a.pbtxt", text.getBytes(UTF_8)).code()).isEqualTo(ErrorCode.LIMIT_EXCEEDED);
  }

  @Test
  void otherFilesAreSkippedAfterTheirHead() throws IOException {
    byte[] bulk = new byte[1 << 20];
    new Random(1).nextBytes(bulk);
    ByteArrayInputStream stream = new ByteArrayInputStream(bulk);
    ModelSource source =
        new ModelSource() {
          @Override
          public String path() {
            return "/models/weights.H5";
          }

          @Override
          public long size() {
            return bulk.length;
          }

          @Override
          public long modifiedMillis() {
            return 0;
          }

          @Override
          public InputStream open() {
            return stream;
          }

          @Override
          public ModelFolder folder() {
            return ModelFolder.NONE;
          }
        };
    assertThat(new ModelReader().read(source).skippedKind()).isEqualTo(".h5");
    assertThat(bulk.length - stream.available()).isLessThanOrEqualTo(4096);
    assertThat(read("/m/fingerprint.pb", bulk).skippedKind()).isEqualTo("fingerprint.pb");
    assertThat(read("/m/assets/vocab.txt", "node\nedge\n".getBytes(UTF_8)).skippedKind())
        .isEqualTo(".txt");
  }
}
