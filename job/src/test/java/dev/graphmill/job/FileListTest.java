package dev.graphmill.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.storage.Entry;
import dev.graphmill.storage.ListedFile;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.SerializationUtils;
import org.junit.jupiter.api.Test;

class FileListTest {
  @Test
  void everyKindOfFileArrivesAsItWasSent() {
    List<ListedFile> files =
        List.of(
            new ListedFile(
                new Entry("s3a://b/模型 1.pb", Entry.Kind.FILE, 5L << 32, 7, "tag"), null, null),
            new ListedFile(
                new Entry("/m/saved_model.pb", Entry.Kind.FILE, 1, 2, ""), "state", null),
            ListedFile.faulty("/m/loop", ErrorCode.LINK_LOOP, "It leads back to itself"));
    assertThat(SerializationUtils.roundtrip(new FileList(files)).files()).isEqualTo(files);
  }

  @Test
  void fileTakesFarFewerBytesThanItsPath() {
    List<ListedFile> files =
        IntStream.range(0, 1000)
            .mapToObj(
                number ->
                    "s3a://models/ranking/nightly/team-" + number % 7 + "/model-" + number + ".pb")
            .map(path -> new ListedFile(new Entry(path, Entry.Kind.FILE, 5000, 7, ""), null, null))
            .toList();
    assertThat(SerializationUtils.serialize(new FileList(files)).length)
        .isLessThan(20 * files.size());
  }
}
