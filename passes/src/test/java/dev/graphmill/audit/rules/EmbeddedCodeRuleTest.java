package dev.graphmill.audit.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.Registry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EmbeddedCodeRuleTest {
  @TempDir static Path registry;

  @BeforeAll
  static void unpack() throws IOException {
    Registry.unpack(registry);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      lambda.keras              | warning embedded-code double: A Lambda layer
      lambda.h5                 | warning embedded-code double: A Lambda layer
      lambda/saved_model.pb     | warning embedded-code double: A Lambda layer
      lambda/keras_metadata.pb  | warning embedded-code double: A Lambda layer
      link.h5                   | warning embedded-code null: /model_weights/other is a link to another file
      storage.h5                | warning embedded-code null: A dataset in /model_weights/
      virtual.h5                | warning embedded-code null: A dataset in /model_weights/
      reads.tflite              | ReadFile can read file
      compressed-nan.h5         | NaN or infinite in 40 of 40
      """)
  void realFilesAreFlagged(String name, String finding) throws IOException {
    assertThat(Registry.graveFindings(ModelSource.of(registry.resolve("flagged/" + name))))
        .filteredOn(found -> !found.contains("not-audited"))
        .singleElement()
        .asString()
        .contains(finding);
  }

  private static List<String> findings(String layer) throws IOException {
    String config = "{'class_name': 'Sequential', 'config': {'layers': [" + layer + "]}}";
    return Registry.graveFindings(
        ModelSource.of("m/config.json", config.replace('\'', '"').getBytes(UTF_8)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'class_name': 'TorchModuleWrapper', 'config': {}}                                   | pickled
      {'class_name': 'TFSMLayer', 'module': 'keras.layers', 'config': {'filepath': 'x'}}   | runs a SavedModel
      {'class_name': 'sqrt', 'module': 'math', 'config': {}}                               | math.sqrt
      {'class_name': 'Dense', 'module': 'mine.keras', 'config': {}}                        | mine.keras.Dense
      {'class_name': 'utils.get_file', 'module': 'keras', 'config': {}}                    | keras.utils.get_file
      {'class_name': 'function', 'module': 'keras.config', 'config': 'backend'}            | keras.config.backend
      {'class_name': 'function', 'module': 'builtins', 'config': 'len'}                    | builtins.len
      {'class_name': 'Dense', 'config': {'bias_initializer': {'class_name': '__lambda__'}}} | bytecode
      {'class_name': 'Dense', 'config': {'activation': 'mine'}}                            | "mine"
      {'class_name': 'Dense', 'class_name': 'Lambda', 'config': {}}                        | A Lambda layer
      {'class_name': 'L\\u0061mbda', 'config': {}}                                        | A Lambda layer
      {'class_name': 'MyLayer', 'config': {}}                                              | "MyLayer"
      {'class_name': 'TFOpLambda', 'config': {'function': 'io.read_file'}}                 | tf.io.read_file
      {'class_name': 'TFOpLambda', 'config': {'function': 'compat.v1.read_file'}}          | tf.compat.v1.read_file
      {'class_name': 'TFOpLambda', 'config': {'function': 'numpy_function'}}               | tf.numpy_function
      {'class_name': 'TensorFlowOpLayer', 'config': {'node_def': {'op': 'WriteFile'}}}     | WriteFile
      {'class_name': 'StringLookup', 'config': {'vocabulary': 'words.txt'}}                | host-effect
      """)
  void whatKerasWouldImportOrRun(String layer, String words) throws IOException {
    assertThat(findings(layer)).singleElement().asString().startsWith("warning").contains(words);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'class_name': 'Dense', 'module': 'keras.layers', 'config': {'name': 'Lambda', 'activation': 'gelu', 'clip': Infinity}}",
        "{'class_name': 'Dense', 'config': {'activation': {'class_name': 'function', 'module': 'builtins', 'config': 'relu'}}}",
        "{'class_name': 'Add', 'module': 'keras.src.ops.numpy', 'config': {}}",
        "{'class_name': 'TFOpLambda', 'config': {'function': 'math.add'}}",
        "{'class_name': 'TFOpLambda', 'config': {'function': 'compat.v1.one_hot'}}",
        "{'class_name': 'StringLookup', 'config': {'vocabulary': ['a', 'b']}}"
      })
  void kerasOwnLayersPass(String layer) throws IOException {
    assertThat(findings(layer)).isEmpty();
  }

  @Test
  void featureColumnsAreTensorFlowsOwn() throws IOException {
    String config =
        """
        {"class_name": "DenseFeatures", "config": {"feature_columns": [
          {"class_name": "IndicatorColumn", "config": {"categorical_column": {"class_name": "HashedCategoricalColumn", "config": {}}}}]}}""";
    Collected rows = Registry.audit(ModelSource.of("config.json", config.getBytes(UTF_8)));
    assertThat(rows.column("models", "gravest_rule")).hasSize(1).containsOnlyNulls();
  }
}
