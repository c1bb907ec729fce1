package dev.graphmill.integration;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * An S3 server on loopback. Tests fill and read it with rclone, as S3 objects: the server's own
 * view of folders changes in the background, and is not what users see.
 */
final class SeaweedServer implements AutoCloseable {
  private final Path scratch;
  private final Program server;
  private final Map<String, String> clientSettings;

  SeaweedServer(Path scratch, int s3Port, String accessKey, String secretKey) throws Exception {
    this.scratch = scratch;
    clientSettings =
        Map.of(
            "RCLONE_CONFIG",
            "",
            "RCLONE_S3_PROVIDER",
            "SeaweedFS",
            "RCLONE_S3_ENDPOINT",
            "http://127.0.0.1:" + s3Port,
            "RCLONE_S3_ACCESS_KEY_ID",
            accessKey,
            "RCLONE_S3_SECRET_ACCESS_KEY",
            secretKey);
    Path keys =
        Files.writeString(
            scratch.resolve("keys.json"),
            """
            {"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
              "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
            """
                .formatted(accessKey, secretKey));
    List<String> ports = new ArrayList<>(List.of("-s3.port=" + s3Port, "-s3.port.iceberg=0"));
    for (String port :
        List.of(
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
            "s3.port.grpc")) {
      ports.add("-" + port + "=" + Site.freePort());
    }
    server =
        new Program(
            scratch,
            Map.of(),
            Site.tool("bin/weed"),
            "server",
            "-s3",
            "-s3.config=" + keys,
            "-ip=127.0.0.1",
            "-master.peers=none",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=32",
            "-dir=" + Files.createDirectory(scratch.resolve("weed")),
            ports);
    try {
      server.awaitLog("Start Seaweed S3 API Server");
    } catch (Exception | AssertionError e) {
      server.close();
      throw e;
    }
  }

  void upload(Path folder, String prefix) throws Exception {
    copy(folder, ":s3:" + prefix);
  }

  void download(String prefix, Path folder) throws Exception {
    copy(":s3:" + prefix, folder);
  }

  private void copy(Object from, Object to) throws Exception {
    Program.output(
        scratch, clientSettings, Site.tool("bin/rclone"), "copy", "--fast-list", from, to);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
