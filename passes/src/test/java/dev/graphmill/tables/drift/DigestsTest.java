package dev.graphmill.tables.drift;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.tensor.TensorDigest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DigestsTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 100, 5000})
  void digestIsThatOfTheSortedParts(int count) {
    Random random = new Random(count);
    long[] parts = new long[count];
    // Shifted, many fall into one bucket, and some are equal.
    Arrays.setAll(parts, index -> random.nextLong() >> random.nextInt(3) * 30);
    ByteBuffer sorted = ByteBuffer.allocate(count * Long.BYTES);
    Arrays.stream(parts).sorted().forEach(sorted::putLong);

    assertThat(Digests.ofUnordered(parts)).isEqualTo(TensorDigest.hashOf(sorted.flip()));
  }
}
