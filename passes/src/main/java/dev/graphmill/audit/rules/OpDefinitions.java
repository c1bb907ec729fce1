package dev.graphmill.audit.rules;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.graphmill.audit.Audit;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.Op;
import dev.graphmill.ops.OpSignature;
import dev.graphmill.options.Option;
import dev.graphmill.schemas.UsageException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.OpList;

/** The definitions that attributes are checked against: those of {@code --op-list}, or our own. */
final class OpDefinitions {
  static final Option<OpDefinitions> OPTION =
      Option.text(
          "audit.op-definitions",
          "The `OpList` to check attributes against, in Base64. `--op-list` sets it.",
          OpDefinitions::decode);

  /** An option is parsed at each use, and this one is long. */
  private static volatile OpDefinitions latest = new OpDefinitions("");

  private final String encoded;
  private final Map<String, OpDef> given = new HashMap<>();

  private OpDefinitions(String encoded) {
    this.encoded = encoded;
    try {
      OpList.parseFrom(Base64.getDecoder().decode(encoded))
          .getOpList()
          .forEach(op -> given.put(op.getName(), op));
    } catch (InvalidProtocolBufferException | IllegalArgumentException e) {
      throw new UsageException("audit.op-definitions takes an OpList in Base64. Use --op-list.");
    }
  }

  static OpDefinitions of(Audit audit) {
    return audit.option(OPTION);
  }

  static String encode(OpList ops) {
    OpList.Builder brief = ops.toBuilder();
    for (OpDef.Builder op : brief.getOpBuilderList()) {
      op.clearSummary().clearDescription().clearInputArg().clearOutputArg();
      op.getAttrBuilderList().forEach(OpDef.AttrDef.Builder::clearDescription);
    }
    return Base64.getEncoder().encodeToString(brief.build().toByteArray());
  }

  private static OpDefinitions decode(String encoded) {
    OpDefinitions known = latest;
    if (!known.encoded.equals(encoded)) {
      known = new OpDefinitions(encoded);
      latest = known;
    }
    return known;
  }

  /** Null for a call of a function, and for an op that is not known. */
  @Nullable OpDef at(Site site) {
    if (!given.isEmpty()) {
      return given.get(site.op());
    }
    Op op = site.body().op(site.node());
    OpSignature signature = op.isRegistered() ? op.signature() : null;
    return signature == null ? null : signature.def();
  }
}
