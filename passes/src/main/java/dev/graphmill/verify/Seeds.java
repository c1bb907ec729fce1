package dev.graphmill.verify;

import java.util.List;
import java.util.Set;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;

/** Gives unseeded random ops a seed, so that dropout and initializers repeat between sessions. */
final class Seeds {
  private static final Set<String> RANDOM_OPS =
      Set.of(
          "Multinomial",
          "ParameterizedTruncatedNormal",
          "RandomGamma",
          "RandomPoissonV2",
          "RandomShuffle",
          "RandomStandardNormal",
          "RandomUniform",
          "RandomUniformInt",
          "TruncatedNormal");
  private static final AttrValue SEED = AttrValue.newBuilder().setI(17).build();

  private Seeds() {}

  /** Every op gets the same seed, since a rewrite may rename or move it. */
  static GraphDef fixed(GraphDef graph) {
    GraphDef.Builder seeded = graph.toBuilder();
    fix(seeded.getNodeBuilderList());
    if (graph.hasLibrary()) {
      for (FunctionDef.Builder function : seeded.getLibraryBuilder().getFunctionBuilderList()) {
        fix(function.getNodeDefBuilderList());
      }
    }
    return seeded.build();
  }

  private static void fix(List<NodeDef.Builder> nodes) {
    AttrValue none = AttrValue.getDefaultInstance();
    for (NodeDef.Builder node : nodes) {
      if (RANDOM_OPS.contains(node.getOp())
          && node.getAttrOrDefault("seed", none).getI() == 0
          && node.getAttrOrDefault("seed2", none).getI() == 0) {
        node.putAttr("seed", SEED);
      }
    }
  }
}
