package dev.graphmill.audit.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.flatbuffers.FlatBufferBuilder;
import dev.graphmill.io.ModelSource;
import dev.graphmill.testing.Collected;
import dev.graphmill.testing.Registry;
import dev.graphmill.testing.SavedModels;
import java.io.IOException;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadQuantizationRuleTest {
  /** A model of one tensor of the shape [4,8]. The numbers are fields of TFLite's schema. */
  private static byte[] tflite(int scales, int zeroPoints, int axis) {
    FlatBufferBuilder file = new FlatBufferBuilder();
    int scaleVector = vector(file, Float.BYTES, scales, index -> file.addFloat(0.5f));
    int zeroVector = vector(file, Long.BYTES, zeroPoints, index -> file.addLong(0));
    file.startTable(7);
    file.addOffset(2, scaleVector, 0);
    file.addOffset(3, zeroVector, 0);
    file.addInt(6, axis, 0);
    int quantization = file.endTable();
    int shape = vector(file, Integer.BYTES, 2, index -> file.addInt(index == 0 ? 4 : 8));
    file.startTable(5);
    file.addOffset(0, shape, 0);
    file.addOffset(4, quantization, 0);
    int subgraph = holding(file, 0, file.endTable());
    file.finish(holding(file, 2, subgraph), "TFL3");
    return file.sizedByteArray();
  }

  private static int vector(FlatBufferBuilder file, int width, int length, IntConsumer addItem) {
    file.startVector(width, length, width);
    IntStream.range(0, length).forEach(done -> addItem.accept(length - 1 - done));
    return file.endVector();
  }

  private static int holding(FlatBufferBuilder file, int field, int table) {
    int tables = file.createVectorOfTables(new int[] {table});
    file.startTable(field + 1);
    file.addOffset(field, tables, 0);
    return file.endTable();
  }

  @ParameterizedTest
  @CsvSource({
    "0,0,3,0",
    "1,1,0,0",
    "4,4,0,0",
    "8,8,1,0",
    "4,4,2,1",
    "1,1,-1,1",
    "4,4,1,1",
    "4,1,0,1",
    "4,0,0,1"
  })
  void scalesMustFitTheZeroPointsAndTheAxis(int scales, int zeroPoints, int axis, int findings)
      throws IOException {
    Collected rows = Registry.audit(ModelSource.of("a.tflite", tflite(scales, zeroPoints, axis)));
    assertThat(SavedModels.findings(rows, "bad-quantization")).hasSize(findings);
  }
}
