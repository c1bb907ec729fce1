package dev.graphmill.ops;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import org.junit.jupiter.api.Test;
import org.tensorflow.TensorFlow;
import org.tensorflow.proto.OpDef;
import org.tensorflow.proto.OpList;

class OpCatalogueTest {
  private static final Path RESOURCE =
      Path.of("src/main/resources/dev/graphmill/ops/registered-ops.pb");

  /** {@code mvn test -pl passes -am -Dtest=OpCatalogueTest -Dgraphmill.regenerate} rewrites it. */
  @Test
  void catalogueIsWhatTensorFlowRegisters() throws IOException {
    OpList.Builder registered = OpList.newBuilder();
    TensorFlow.registeredOpList().getOpList().stream()
        .sorted(Comparator.comparing(OpDef::getName))
        .map(OpCatalogueTest::withoutProse)
        .forEach(registered::addOp);
    if (Boolean.getBoolean("graphmill.regenerate")) {
      Files.write(RESOURCE, registered.build().toByteArray());
    }
    assertThat(OpList.parseFrom(Files.readAllBytes(RESOURCE))).isEqualTo(registered.build());
  }

  private static OpDef withoutProse(OpDef op) {
    OpDef.Builder bare = op.toBuilder().clearSummary().clearDescription();
    bare.getInputArgBuilderList().forEach(OpDef.ArgDef.Builder::clearDescription);
    bare.getOutputArgBuilderList().forEach(OpDef.ArgDef.Builder::clearDescription);
    bare.getAttrBuilderList().forEach(OpDef.AttrDef.Builder::clearDescription);
    if (bare.hasDeprecation()) {
      bare.getDeprecationBuilder().clearExplanation();
    }
    return bare.build();
  }

  @Test
  void internalOpsAreKnown() {
    assertThat(OpCatalogue.named("_Retval")).isNotNull();
    assertThat(OpCatalogue.named("matmul")).isNull();
  }

  @Test
  void pureOpsHaveNoStateReferenceOrFunction() {
    for (Op op : OpCatalogue.all()) {
      if (Ops.PURE.contains(op.id())) {
        OpDef def = op.signature().def();
        assertThat(def.getIsStateful()).as(op.name()).isFalse();
        assertThat(def.getInputArgList()).as(op.name()).noneMatch(OpDef.ArgDef::getIsRef);
        assertThat(def.getAttrList()).as(op.name()).noneMatch(a -> a.getType().contains("func"));
      }
    }
    assertThat(Ops.PURE.contains(OpCatalogue.named("ReadFile").id())).isFalse();
    assertThat(Ops.PURE.contains(OpCatalogue.named("PyFuncStateless").id())).isFalse();
  }
}
