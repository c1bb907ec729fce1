package dev.graphmill.integration;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.graphmill.storage.Locations;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** An S3 server on loopback. Tests fill and read it through its plain HTTP file interface. */
final class SeaweedServer implements AutoCloseable {
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Program server;
  private final int filerPort = Site.freePort();

  SeaweedServer(Path scratch, int s3Port, String accessKey, String secretKey) throws Exception {
    Path keys =
        Files.writeString(
            scratch.resolve("keys.json"),
            """
            {"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
              "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
            """
                .formatted(accessKey, secretKey));
    List<String> ports =
        new ArrayList<>(
            List.of("-s3.port=" + s3Port, "-filer.port=" + filerPort, "-s3.port.iceberg=0"));
    for (String port :
        List.of(
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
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

  private HttpRequest.Builder request(String key, String query) throws Exception {
    return HttpRequest.newBuilder(
        new URI("http", null, "127.0.0.1", filerPort, "/buckets/" + key, query, null));
  }

  void upload(Path folder, String prefix) throws Exception {
    for (String file : Runs.tree(folder)) {
      HttpRequest put =
          request(prefix + "/" + file, null)
              .PUT(HttpRequest.BodyPublishers.ofByteArray(Files.readAllBytes(folder.resolve(file))))
              .build();
      HttpResponse<String> reply = http.send(put, HttpResponse.BodyHandlers.ofString());
      assertThat(reply.statusCode()).as(reply.body()).isEqualTo(201);
    }
  }

  void download(String prefix, Path folder) throws Exception {
    Files.createDirectories(folder);
    HttpRequest list =
        request(prefix + "/", "limit=10000").header("Accept", "application/json").build();
    JsonElement entries =
        JsonParser.parseString(http.send(list, HttpResponse.BodyHandlers.ofString()).body())
            .getAsJsonObject()
            .get("Entries");
    for (JsonElement element : entries.isJsonNull() ? new JsonArray() : entries.getAsJsonArray()) {
      String name = Locations.name(element.getAsJsonObject().get("FullPath").getAsString());
      if ((element.getAsJsonObject().get("Mode").getAsLong() & (1L << 31)) != 0) {
        download(prefix + "/" + name, folder.resolve(name));
      } else {
        http.send(
            request(prefix + "/" + name, null).build(),
            HttpResponse.BodyHandlers.ofFile(folder.resolve(name)));
      }
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
