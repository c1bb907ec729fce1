package dev.graphmill.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FileBytesTest {
  @Test
  void largeMessageKeepsItsWeightsInPlaceAndHasTheSameBytes() {
    byte[] weight = new byte[9 << 20];
    new Random(1).nextBytes(weight);
    WireWriter message = new WireWriter();
    for (int layer = 0; layer < 8; layer++) {
      message
          .field(1, "layer " + layer)
          .field(2, Span.of(weight))
          .field(3, new Span(weight, layer, 1000));
    }
    FileBytes file = FileBytes.of(message);
    byte[] whole = message.toArray();

    assertThat(file.pieces().stream().filter(piece -> piece.data() == weight).count()).isEqualTo(8);
    assertThat(file.sha256()).isEqualTo(ModelFile.sha256(Span.of(whole)));
    assertThat(file.isSameAs(Span.of(whole))).isTrue();
    whole[whole.length - 1]++;
    assertThat(file.isSameAs(Span.of(whole))).isFalse();
  }
}
