package dev.graphmill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.schemas.FileRow;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;

/** An archive that several tasks share. */
class LargeArchiveTest extends CommandTest {
  private static final List<String> NAMES = List.of("a.pb", "b.pb", "c.pb", "d.pb", "e.pb", "f.pb");
  private static final String CORES = "--master=local[2]";

  /** Six of these make three slices. */
  private static byte[] largeGraph() throws IOException {
    String padding = "x".repeat(2 << 20);
    return binary(
        GRAPH
            + "node { name: 'note' op: 'NoOp' attr { key: '_text' value { s: '"
            + padding
            + "' } } }");
  }

  private static byte[] tar() throws IOException {
    byte[] graph = largeGraph();
    Tar tar = new Tar();
    for (String name : NAMES) {
      tar.file(name, graph);
    }
    return tar.finish();
  }

  private Path putZip() throws IOException {
    byte[] graph = largeGraph();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      zip.setLevel(Deflater.NO_COMPRESSION);
      for (String name : NAMES) {
        zip.putNextEntry(new ZipEntry(name));
        zip.write(graph);
      }
    }
    return put("all.zip", bytes.toByteArray());
  }

  @Test
  void eachEntryIsReadOnceAndIsReusedAndExported() throws IOException {
    put("all.tar", tar());
    Path manifest =
        Files.writeString(scratch.resolve("m.csv"), "path,inputs,outputs\nall.tar!/f.pb,x,y");
    List<String> paths = NAMES.stream().map(name -> "all.tar!/" + name).toList();
    for (String count : List.of("files_read", "files_reused")) {
      job("optimize", CORES, "--incremental", "--manifest", manifest);
      assertThat(newest().count(count)).isEqualTo(1);
      assertThat(rows("graphs", "path")).isEqualTo(paths);
      assertThat(rows("errors", "code")).isEmpty();
    }
    assertThat(opened().parts(newest().contents().refersTo().get(0), FileRow.FILES))
        .hasSizeGreaterThan(1);
    ok("export", warehouse, "--to", out, CORES);
    assertThat(tree(out)).isEqualTo(NAMES.stream().map(name -> "all/" + name).toList());
  }

  @Test
  void faultInOneSliceHasAllOfThemReadAgain() throws IOException {
    Path zip = putZip();
    flip(zip, (int) Files.size(zip) - (1 << 20));
    for (int run = 0; run < 2; run++) {
      job("scan", CORES, "--incremental");
      assertThat(opened().parts(newest().runId(), FileRow.FILES)).hasSizeGreaterThan(1);
      assertThat(newest().count("files_reused")).isZero();
      assertThat(rows("errors", "path", "code")).containsExactly("all.zip!/f.pb BAD_CONTAINER");
      assertThat(rows("graphs", "path")).hasSize(NAMES.size() - 1);
    }
  }

  @Test
  void truncatedArchiveIsOneError() throws IOException {
    put("small.pbtxt", GRAPH);
    put("all.tar", Arrays.copyOf(tar(), 11 << 20));
    job("scan", CORES);
    assertThat(rows("errors", "path", "code")).containsExactly("all.tar BAD_CONTAINER");
    assertThat(rows("graphs", "path")).containsExactly("small.pbtxt");
  }
}
