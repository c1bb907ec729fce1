package dev.graphmill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No password or token reaches the warehouse or the terminal. */
class SecretsTest extends CommandTest {
  private static final String SECRET = "made-up-1234";

  /** A store that wants the password in its URI, and repeats the URI in its messages. */
  public static final class Locked extends FlakyFileSystem {
    private URI uri = URI.create("locked://store");

    @Override
    public void initialize(URI name, Configuration hadoop) throws IOException {
      if (!name.getAuthority().contains(SECRET)) {
        throw new AccessDeniedException(name.toString());
      }
      super.initialize(name, hadoop);
      uri = name.resolve("/");
    }

    @Override
    public URI getUri() {
      return uri == null ? super.getUri() : uri; // Hadoop's constructor asks too.
    }

    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
      if (path.getName().equals("forbidden.pb")) {
        throw new AccessDeniedException(path.toString());
      }
      return super.open(path, bufferSize);
    }
  }

  private static Result locked(Object... arguments) {
    String connector = "--conf=spark.hadoop.fs.locked.impl=" + Locked.class.getName();
    Result result = run(Stream.concat(Stream.of(arguments), Stream.of(connector)).toArray());
    assertThat(result.out() + result.err()).doesNotContain(SECRET);
    return result;
  }

  @ParameterizedTest
  @ValueSource(strings = {"ann:" + SECRET, SECRET})
  void secretInAUriOpensTheStoreAndIsNotKept(String login) throws IOException {
    FlakyFileSystem.reset();
    put("a.pbtxt", GRAPH);
    put("forbidden.pb", binary(GRAPH));
    String root = "locked://" + login + "@store";
    Object manifest =
        Files.writeString(
            scratch.resolve("m.csv"), "path,inputs,outputs\n" + root + "/gone.pb,x,y\n");

    assertThat(
            locked("optimize", root + models, "--out", root + warehouse, "--manifest", manifest)
                .status())
        .isZero();
    assertThat(rows("errors", "code"))
        .containsExactly("MANIFEST_UNMATCHED", "MANIFEST_UNMATCHED", "UNREADABLE");
    assertThat(rows("graphs", "path")).containsExactly("locked://storea.pbtxt");
    assertThat(rows("errors", "path", "message") + newest().toString()).doesNotContain(SECRET);
    assertThat(locked("sql", root + warehouse, "SELECT source FROM files").out())
        .contains("a.pbtxt");
    assertThat(locked("export", root + warehouse, "--to", root + scratch + "/exported").status())
        .isZero();
    assertThat(locked("report", root + warehouse, "--to", root + scratch + "/page.html").status())
        .isZero();
    assertThat(Files.readString(scratch.resolve("page.html"))).doesNotContain(SECRET);
    assertThat(locked("scan", root + "/nowhere", "--out", warehouse).err())
        .contains("does not exist");
    assertThat(locked("runs", warehouse, root).status()).isEqualTo(2);
  }

  @Test
  void secretsInSettingsAreNotKept() throws IOException {
    put("a.pbtxt", GRAPH);
    Stream<String> settings =
        Stream.of(
            "fs.azure.sas.box.account=sv=1&sr=c&x=%s",
            "fs.s3a.endpoint=https://store.invalid/?X-Amz-Signature=%s",
            "fs.s3a.proxy.host=http://ann:%s@proxy.invalid",
            "fs.s3a.custom.headers=Authorization=%s",
            "fs.s3a.anything=%s",
            "fs.s3a.threads.max=%s",
            "fs.s3a.connection.maximum=7");
    job("scan", settings.map(each -> "--conf=spark.hadoop." + each.formatted(SECRET)).toArray());
    assertThat(newest().toString()).doesNotContain(SECRET);
    assertThat(newest().request().arguments())
        .contains("--conf=spark.hadoop.fs.s3a.connection.maximum=7");
  }

  @Test
  void onlyHarmlessOptionsAreKept() throws IOException {
    put("a.pbtxt", GRAPH);
    job(
        "scan",
        "--conf",
        "spark.executorEnv.DB=" + SECRET,
        "--set",
        "pin.x=" + SECRET,
        "--set=audit.target=onnx");
    assertThat(newest().request().arguments())
        .contains("spark.executorEnv.DB=***", "pin.x=***", "--set=audit.target=onnx");
  }

  @Test
  void noTableAndNoSarifLogKeepsALogin() throws IOException {
    put("a.pbtxt", GRAPH.replace("Relu", "MyOp"));
    String uri = "file://ann:" + SECRET + "@localhost/gone.pb";
    var manifest =
        Files.writeString(scratch.resolve("m.csv"), "path,inputs,outputs\n" + uri + ",x,y\n");
    var list = Files.writeString(scratch.resolve("list.txt"), uri);
    var waivers =
        Files.writeString(
            scratch.resolve("w.csv"), "rule,path,reason\nunknown-op,a.pbtxt,See " + uri);
    var sarif = scratch.resolve("audit.sarif");
    Result result =
        job(
            "audit",
            "--manifest",
            manifest,
            "--paths-from",
            list,
            "--waivers",
            waivers,
            "--sarif",
            sarif);

    String written =
        rows("findings", "path", "message")
            + " "
            + rows("waived_findings", "reason")
            + rows("files", "path", "source")
            + Files.readString(sarif);
    assertThat(written + result.out() + result.err()).contains("gone.pb").doesNotContain(SECRET);
  }
}
