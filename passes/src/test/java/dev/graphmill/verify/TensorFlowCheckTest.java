package dev.graphmill.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.TextFormat;
import dev.graphmill.verify.Verdict.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;

class TensorFlowCheckTest {
  private static final String FLOAT = " attr { key: 'T' value { type: DT_FLOAT } }";
  private static final String X = placeholder("x", "DT_FLOAT", "dim { size: -1 } dim { size: 4 }");

  /** A loop that never ends. */
  private static final String ENDLESS =
      X
          + node("in", "Enter", FLOAT + " attr { key: 'frame_name' value { s: 'f' } }", "x")
          + node("m", "Merge", FLOAT + " attr { key: 'N' value { i: 2 } }", "in", "next")
          + node("yes", "Const", constant("DT_BOOL", "bool_val: true"), "^m")
          + node("go", "LoopCond", "", "yes")
          + node("s", "Switch", FLOAT, "m", "go")
          + node("next", "NextIteration", FLOAT, "s:1")
          + node("y", "Exit", FLOAT, "s");

  @TempDir Path folder;

  @Test
  void tellsEqualFromDifferentInOneReusedChild() throws Exception {
    String relu = X + node("y", "Relu", FLOAT, "x");
    String twice = X + node("r", "Relu", FLOAT, "x") + node("y", "Relu", FLOAT, "r");
    assertThat(verify(twice, relu)).isEqualTo(new Verdict(Outcome.EQUAL, null));
    Set<Long> children = children();

    Verdict wrong = verify(relu, X + node("y", "Abs", FLOAT, "x"));
    assertThat(wrong.outcome()).isEqualTo(Outcome.DIFFERENT);
    assertThat(wrong.reason()).startsWith("y:0 differs by");
    assertThat(verify(relu, X).reason()).contains("there is no node y");
    assertThat(children()).isNotEmpty().isEqualTo(children);
  }

  @Test
  void anOriginalThatFailsIsNotRun() throws Exception {
    Verdict verdict = verify(X + node("y", "MyOp", "", "x"), X);
    assertThat(verdict.outcome()).isEqualTo(Outcome.NOT_RUN);
    assertThat(verdict.reason()).contains("MyOp");
  }

  @Test
  void randomOpsAreSeededAndClocksBlameNobody() throws Exception {
    String random =
        X
            + node("shape", "Shape", FLOAT, "x")
            + node(
                "y", "RandomUniform", type("T", "DT_INT32") + type("dtype", "DT_FLOAT"), "shape");
    assertThat(verify(random, random).outcome()).isEqualTo(Outcome.EQUAL);
    String clock = node("y", "Timestamp", "");
    assertThat(verify(clock, clock).reason()).contains("does not repeat");
  }

  @Test
  void aHangCostsOneGraph() throws Exception {
    Verdict verdict = TensorFlowCheck.verify(request(ENDLESS, ENDLESS), Duration.ofMillis(500));
    assertThat(verdict).isEqualTo(Verdict.notRun("TensorFlow did not finish within 0.5 s"));
    assertThat(verify(X + node("y", "Neg", FLOAT, "x"), X).outcome()).isEqualTo(Outcome.DIFFERENT);
  }

  @Test
  void aCrashCostsOneGraph() throws Exception {
    String neg = X + node("y", "Neg", FLOAT, "x");
    Set<Long> strangers = children();
    ChildProcess child = ChildProcess.start(System.getProperty("java.class.path"));
    List<ProcessHandle> started =
        ProcessHandle.current().children().filter(p -> !strangers.contains(p.pid())).toList();
    CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS)
        .execute(() -> started.forEach(ProcessHandle::destroyForcibly));
    assertThat(child.verify(request(ENDLESS, neg), Duration.ofMinutes(1)))
        .isEqualTo(Verdict.notRun("TensorFlow crashed on the original graph"));
    assertThat(child.isAlive()).isFalse();
  }

  @Test
  void neverRunsHostEffects() throws Exception {
    Path target = folder.resolve("written");
    String path = node("p", "Const", constant("DT_STRING", "string_val: '" + target + "'"));
    String write = path + node("w", "WriteFile", "", "p", "p");
    String reached = X + write + node("y", "Neg", FLOAT, "x", "^w");
    String aside = X + write + node("y", "Neg", FLOAT, "x");
    String inFunction =
        X
            + path
            + node("call", "save", "", "p")
            + node("y", "Neg", FLOAT, "x", "^call")
            + """
            library { function {
              signature { name: 'save' input_arg { name: 'a' type: DT_STRING } is_stateful: true }
              node_def { name: 'w' op: 'WriteFile' input: 'a' input: 'a' } } }
            """;
    assertThat(verify(reached, reached).reason()).contains("WriteFile (node w)");
    assertThat(verify(inFunction, inFunction).reason()).contains("WriteFile (node w)");
    assertThat(verify(aside, reached).outcome()).isEqualTo(Outcome.DIFFERENT);
    assertThat(verify(aside, aside).outcome()).isEqualTo(Outcome.EQUAL);
    assertThat(target).doesNotExist();
  }

  @Test
  void loadsOnlyTheModelsOwnAssets() throws Exception {
    Path model = folder.resolve("model");
    Files.createDirectories(model.resolve("assets"));
    Files.writeString(model.resolve("assets/words"), "the\nb\na\n", UTF_8);
    Path foreign = Files.writeString(folder.resolve("foreign"), "a\n", UTF_8);
    assertThat(verifyLookup(model, "words", "asset", foreign))
        .isEqualTo(new Verdict(Outcome.EQUAL, null));
    assertThat(verifyLookup(model, "words", "elsewhere", foreign).reason())
        .contains("reaches InitializeTableFromTextFileV2");
    assertThat(verifyLookup(model, "../../foreign", "asset", foreign).reason())
        .contains("outside its folder");
  }

  @Test
  void saysHowToInstallTensorFlow() throws Exception {
    System.setProperty(TensorFlowCheck.TENSORFLOW_DIR, folder.toString());
    try {
      assertThat(verify(X, X).reason()).contains("graphmill install-tensorflow");
    } finally {
      System.clearProperty(TensorFlowCheck.TENSORFLOW_DIR);
    }
  }

  private static Verdict verifyLookup(Path model, String asset, String path, Path foreign)
      throws Exception {
    String indices =
        " attr { key: 'key_index' value { i: -2 } } attr { key: 'value_index' value { i: -1 } }";
    String graph =
        placeholder("key", "DT_STRING", "dim { size: 9 }")
            + placeholder("asset", "DT_STRING", "")
            + node("elsewhere", "Const", constant("DT_STRING", "string_val: '" + foreign + "'"))
            + node("none", "Const", constant("DT_INT64", "int64_val: -1"))
            + node(
                "t",
                "HashTableV2",
                type("key_dtype", "DT_STRING") + type("value_dtype", "DT_INT64"))
            + node("init", "InitializeTableFromTextFileV2", indices, "t", path)
            + node(
                "y",
                "LookupTableFindV2",
                type("Tin", "DT_STRING") + type("Tout", "DT_INT64"),
                "t",
                "key",
                "none");
    String text =
        """
        graph_def { %s }
        collection_def { key: 'saved_model_main_op' value { node_list { value: 'init' } } }
        asset_file_def { tensor_info { name: 'asset:0' } filename: '%s' }
        signature_def { key: 'serve' value {
          inputs { key: 'key' value { name: 'key:0' } } outputs { key: 'y' value { name: 'y:0' } } } }
        """;
    byte[] meta = TextFormat.parse(text.formatted(graph, asset), MetaGraphDef.class).toByteArray();
    return TensorFlowCheck.verify(
        new VerifyRequest(true, meta, meta, List.of(), List.of(), List.of(), 0, model.toString()),
        TensorFlowCheck.DEFAULT_TIME_LIMIT);
  }

  private static Set<Long> children() {
    return ProcessHandle.current().children().map(ProcessHandle::pid).collect(Collectors.toSet());
  }

  private static Verdict verify(String before, String after) throws Exception {
    return TensorFlowCheck.verify(request(before, after), TensorFlowCheck.DEFAULT_TIME_LIMIT);
  }

  private static VerifyRequest request(String before, String after) throws Exception {
    return new VerifyRequest(
        false, graph(before), graph(after), List.of(), List.of("y"), List.of(), 0, null);
  }

  private static byte[] graph(String text) throws Exception {
    return TextFormat.parse(text + " versions { producer: 1900 }", GraphDef.class).toByteArray();
  }

  private static String node(String name, String op, String attrs, String... inputs) {
    String wired = inputs.length == 0 ? "" : "input: ['" + String.join("', '", inputs) + "']";
    return "node { name: '%s' op: '%s' %s %s }\n".formatted(name, op, wired, attrs);
  }

  private static String placeholder(String name, String dtype, String dims) {
    String shape = " attr { key: 'shape' value { shape { " + dims + " } } }";
    return node(name, "Placeholder", type("dtype", dtype) + shape);
  }

  private static String constant(String dtype, String value) {
    return type("dtype", dtype)
        + " attr { key: 'value' value { tensor { dtype: %s %s } } }".formatted(dtype, value);
  }

  private static String type(String attr, String dtype) {
    return " attr { key: '%s' value { type: %s } }".formatted(attr, dtype);
  }
}
