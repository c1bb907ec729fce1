package dev.graphmill.io.mlir.reader;

import com.google.protobuf.ByteString;
import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Names;
import dev.graphmill.wire.Span;
import dev.graphmill.wire.WireWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/** The nodes of the top level or of one function: gives them their names, and writes them. */
final class DraftBody {
  private static final String NEVER_FIRST = "/->";
  private static final boolean[] IN_NAMES = new boolean[128];

  static {
    for (char next = 0; next < IN_NAMES.length; next++) {
      IN_NAMES[next] = Character.isLetterOrDigit(next) || ("._" + NEVER_FIRST).indexOf(next) >= 0;
    }
  }

  /** The fields of an entry of a map. */
  private static final int ENTRY_KEY = 1;

  private static final int ENTRY_VALUE = 2;
  private static final String COLOCATED = "loc:@";

  private final ModuleReader module;
  private final boolean isFunction;
  private final List<DraftNode> nodes = new ArrayList<>();

  /** The names that the text gives, and those of the other nodes. */
  private final Set<String> taken = new HashSet<>();

  private final Set<String> madeUp = new HashSet<>();
  private final Map<String, Span> keys = new HashMap<>();

  DraftBody(ModuleReader module, boolean isFunction) {
    this.module = module;
    this.isFunction = isFunction;
  }

  boolean isFunction() {
    return isFunction;
  }

  DraftNode add(String op) {
    module.countNode();
    DraftNode node = new DraftNode(nodes.size(), op);
    nodes.add(node);
    return node;
  }

  /** Keeps a name from every node that merely wants it. Returns false if it was reserved before. */
  boolean reserve(String name) {
    return taken.add(name);
  }

  /** The nodes whose locations have these names; of two with one name, the first. */
  Map<String, DraftNode> located(Set<String> names) {
    Map<String, DraftNode> found = new HashMap<>();
    for (DraftNode node : names.isEmpty() ? List.<DraftNode>of() : nodes) {
      if (names.contains(node.wantedName)) {
        found.putIfAbsent(node.wantedName, node);
      }
    }
    return found;
  }

  /**
   * Names the nodes that have no name yet, and writes all but the arguments as fields of a message.
   */
  WireWriter finish() {
    List<DraftNode> unnamed = new ArrayList<>();
    for (DraftNode node : nodes) {
      if (node.name.isEmpty()) {
        String wanted = legal(node.wantedName);
        if (!wanted.isEmpty() && taken.add(wanted)) {
          node.name = wanted;
        } else {
          unnamed.add(node);
        }
      }
    }
    makeUpNames(unnamed);
    WireWriter written = new WireWriter();
    WireWriter one = new WireWriter();
    for (DraftNode node : nodes) {
      if (!node.op.isEmpty()) {
        one.clear();
        write(node, one);
        module.countBytes(one.size());
        written.copiedField(
            isFunction ? FunctionDef.NODE_DEF_FIELD_NUMBER : GraphDef.NODE_FIELD_NUMBER, one);
      }
    }
    return written;
  }

  private void makeUpNames(List<DraftNode> unnamed) {
    Map<String, Integer> lastSuffix = new HashMap<>();
    for (DraftNode node : unnamed) {
      // TensorFlow imports no name that starts with an underscore, as that of an op may.
      String ofOp = node.op.startsWith("_") ? "op" + node.op : node.op;
      String stem = legal(node.wantedName.isEmpty() ? ofOp : node.wantedName);
      node.name = stem;
      while (taken.contains(node.name) || !madeUp.add(node.name)) {
        node.name = stem + "_" + lastSuffix.merge(stem, 1, Integer::sum);
      }
    }
  }

  private static String legal(String name) {
    StringBuilder mended = null;
    for (int index = 0; index < name.length(); index++) {
      char next = name.charAt(index);
      if (next >= IN_NAMES.length
          || !IN_NAMES[next]
          || (index == 0 && NEVER_FIRST.indexOf(next) >= 0)) {
        mended = mended == null ? new StringBuilder(name) : mended;
        mended.setCharAt(index, '.');
      }
    }
    return mended == null ? name : mended.toString();
  }

  /**
   * Text without locations has lost the names that this refers to, and TensorFlow would refuse it.
   */
  private @Nullable AttrValue colocation(AttrValue group) {
    List<String> kept = new ArrayList<>();
    for (ByteString bytes : group.getList().getSList()) {
      String entry = bytes.toStringUtf8();
      if (!entry.startsWith(COLOCATED) || taken.contains(entry.substring(COLOCATED.length()))) {
        kept.add(entry);
      }
    }
    return kept.isEmpty()
        ? null
        : kept.size() == group.getList().getSCount() ? group : AttrValues.strings(kept);
  }

  /**
   * Straight to bytes, since a generated message takes as long to build as its text does to parse.
   */
  private void write(DraftNode node, WireWriter out) {
    out.field(NodeDef.NAME_FIELD_NUMBER, node.name).field(NodeDef.OP_FIELD_NUMBER, node.op);
    for (DraftNode.Result input : node.inputs) {
      out.field(NodeDef.INPUT_FIELD_NUMBER, reference(input));
      module.allowance.chargeBytes(input.node().name.length());
    }
    for (DraftNode control :
        node.controls.size() > 1 ? new LinkedHashSet<>(node.controls) : node.controls) {
      out.field(NodeDef.INPUT_FIELD_NUMBER, "^" + control.name);
    }
    if (!node.device.isEmpty()) {
      out.field(NodeDef.DEVICE_FIELD_NUMBER, node.device);
    }
    node.attrs.computeIfPresent(Attrs.COLOCATION, (key, group) -> colocation(group));
    for (Map.Entry<String, AttrValue> attr : node.attrs.entrySet()) {
      Span key = keys.computeIfAbsent(attr.getKey(), Span::of);
      Span value = Span.of(attr.getValue().toByteArray());
      out.header(
          NodeDef.ATTR_FIELD_NUMBER,
          (long) WireWriter.fieldSize(key.length()) + WireWriter.fieldSize(value.length()));
      out.field(ENTRY_KEY, key).field(ENTRY_VALUE, value);
    }
  }

  /** How an input spells the tensor. In a function, that is by the name of the op's output. */
  String reference(DraftNode.Result tensor) {
    DraftNode node = tensor.node();
    int port = tensor.port();
    if (!isFunction || node.op.isEmpty()) {
      return port == 0 ? node.name : node.name + ":" + port;
    } else if (node.callsByName) {
      return node.name + ":" + FunctionDraft.resultName(port) + ":0";
    }
    for (int index = 0; node.outputs != null && index < node.outputWidths.length; index++) {
      if (port < node.outputWidths[index]) {
        return node.name + ":" + node.outputs.get(index).getName() + ":" + port;
      }
      port -= node.outputWidths[index];
    }
    module.gap(
        () ->
            "A function reads a result of "
                + Names.shortened(node.op)
                + ", an op whose outputs are not known by name");
    return node.name + ":output:" + tensor.port();
  }
}
