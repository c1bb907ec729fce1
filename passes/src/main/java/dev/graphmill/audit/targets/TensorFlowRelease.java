package dev.graphmill.audit.targets;

import static java.util.Objects.requireNonNull;

import dev.graphmill.ops.FactTable;
import dev.graphmill.schemas.UsageException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.OpList;

/** The ops that one release of TensorFlow registers. make_op_lists.py collects them. */
public final class TensorFlowRelease {
  private static final Comparator<String> OLDEST_FIRST =
      Comparator.comparing(
          version -> Arrays.stream(version.split("\\.", -1)).mapToInt(Integer::parseInt).toArray(),
          Arrays::compare);

  private static final String FIRST_TO_IGNORE_UNKNOWN_ATTRS = "2.6";

  private static final Map<String, TensorFlowRelease> SHIPPED = readShipped();

  private static final Map<String, Integer> GRAPH_VERSIONS =
      FactTable.rows(TensorFlowRelease.class, "graph-versions.tsv").stream()
          .collect(Collectors.toUnmodifiableMap(row -> row[0], row -> Integer.valueOf(row[1])));

  private final String version;
  private final Map<String, OpDef> opsByName = new HashMap<>();

  private TensorFlowRelease(String version) {
    this.version = version;
  }

  /**
   * From a version such as {@code 2.15}, or {@code 2.15.1}: a patch changes no op.
   *
   * @throws UsageException if its ops are not shipped
   */
  public static TensorFlowRelease of(String version) {
    TensorFlowRelease release = SHIPPED.get(version.replaceFirst("^(\\d+\\.\\d+)\\.\\d+$", "$1"));
    if (release == null) {
      throw new UsageException(
          "There is no op list for tf-%s. There are lists for tf-%s. For another release, give its OpList with --op-list."
              .formatted(
                  version,
                  String.join(", tf-", SHIPPED.keySet().stream().sorted(OLDEST_FIRST).toList())));
    }
    return release;
  }

  public static TensorFlowRelease newest() {
    return of(Collections.max(SHIPPED.keySet(), OLDEST_FIRST));
  }

  /** Its {@code GRAPH_DEF_VERSION}, which a graph's {@code min_consumer} is held against. */
  public int graphVersion() {
    return requireNonNull(GRAPH_VERSIONS.get(version), version);
  }

  public @Nullable OpDef op(String name) {
    return opsByName.get(name);
  }

  /** Older releases refuse a node with an attribute that its op does not declare. */
  public boolean ignoresUnknownAttrs() {
    return OLDEST_FIRST.compare(version, FIRST_TO_IGNORE_UNKNOWN_ATTRS) >= 0;
  }

  @Override
  public String toString() {
    return "TensorFlow " + version;
  }

  /** Each definition is stored once, with the releases that have it as its summary. */
  private static Map<String, TensorFlowRelease> readShipped() {
    Map<String, TensorFlowRelease> releases = new TreeMap<>();
    try (InputStream in =
        new GZIPInputStream(
            requireNonNull(
                TensorFlowRelease.class.getResourceAsStream("tensorflow-releases.pb.gz")))) {
      for (OpDef op : OpList.parseFrom(in).getOpList()) {
        for (String version : op.getSummary().split(" ", -1)) {
          releases.computeIfAbsent(version, TensorFlowRelease::new).opsByName.put(op.getName(), op);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return releases;
  }
}
