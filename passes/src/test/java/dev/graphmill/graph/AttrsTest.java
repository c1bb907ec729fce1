package dev.graphmill.graph;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.tensor.Tensor;
import dev.graphmill.testing.GraphText;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NameAttrList;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorProto;

class AttrsTest {
  @Test
  void editsShowAtOnce() {
    Body body = GraphText.graph("c = Const(3); y = Neg(c)").top();
    int c = body.find("c");
    assertThat(body.attrs(c).tensor("value", 4).getLong(0)).isEqualTo(3);
    assertThat(body.attrs(c).hasAnnotations()).isFalse();

    BodyEditor editor = new BodyEditor(body);
    editor.redefine(c, NodeSpec.constant(Tensor.scalar(DataType.DT_INT32, 4)));
    assertThat(body.attrs(c).tensor("value", 4).getLong(0)).isEqualTo(4);
    editor.setAttr(c, "_größe", AttrValues.of(true));
    assertThat(body.attrs(c).hasAnnotations()).isTrue();
    assertThat(body.attrs(c).bool("_größe")).isTrue();
    assertThat(body.attrs(c).has("_grüße")).isFalse();
  }

  @Test
  void aTensorThatWasReadOnceStillObeysTheLimit() {
    Body body = GraphText.graph("c = Const([1,2,3])").top();
    assertThat(body.attrs(0).tensor("value", 12)).isNotNull();
    assertThat(body.attrs(0).tensor("value", 11)).isNull();
  }

  @Test
  void nodesThatShareASlotKeepTheirOwnAttributes() {
    Body body = GraphText.graph("c = Const(0)").top();
    BodyEditor editor = new BodyEditor(body);
    for (int value = 1; value < 100; value++) {
      editor.add("c" + value, NodeSpec.constant(Tensor.scalar(DataType.DT_INT32, value)), "");
    }
    for (int visit = 0; visit < 200; visit++) {
      assertThat(body.attrs(visit % 100).fillValue().getLong(0)).isEqualTo(visit % 100);
    }
  }

  @Test
  void aShortListFillsAnEnormousTensorOnlyIfItsValuesAgree() {
    assertThat(enormous(2f, 2f).fillValue()).isEqualTo(Tensor.scalar(DataType.DT_FLOAT, 2));
    assertThat(enormous().fillValue()).isEqualTo(Tensor.scalar(DataType.DT_FLOAT, 0));
    assertThat(enormous(2f, 3f).fillValue()).isNull();
    assertThat(enormous(0f, -0f).fillValue()).isNull();
  }

  private static Attrs enormous(Float... values) {
    TensorProto.Builder tensor =
        TensorProto.newBuilder().setDtype(DataType.DT_FLOAT).addAllFloatVal(List.of(values));
    tensor.getTensorShapeBuilder().addDimBuilder().setSize(1L << 40);
    NodeDef.Builder node =
        NodeDef.newBuilder()
            .setName("c")
            .setOp("Const")
            .putAttr("dtype", AttrValues.of(DataType.DT_FLOAT))
            .putAttr("value", AttrValue.newBuilder().setTensor(tensor).build());
    return Graph.of(GraphDef.newBuilder().addNode(node).build()).top().attrs(0);
  }

  @Test
  void functionsAreFoundInListsAndInOtherFunctions() {
    NameAttrList inner = NameAttrList.newBuilder().setName("inner").build();
    NameAttrList.Builder outer =
        NameAttrList.newBuilder()
            .setName("outer")
            .putAttr("g", AttrValue.newBuilder().setFunc(inner).build());
    AttrValue.Builder branches = AttrValue.newBuilder();
    branches.getListBuilder().addFuncBuilder().setName("branch");
    NodeDef.Builder node =
        NodeDef.newBuilder()
            .setName("n")
            .setOp("Custom")
            .putAttr("f", AttrValue.newBuilder().setFunc(outer).build())
            .putAttr("branches", branches.build());
    Attrs attrs = Graph.of(GraphDef.newBuilder().addNode(node).build()).top().attrs(0);
    assertThat(attrs.functionNames()).containsExactlyInAnyOrder("outer", "inner", "branch");
    assertThat(attrs.functionName("f")).isEqualTo("outer");
    assertThat(attrs.instantiatesFunction("f")).isTrue();
    assertThat(attrs.instantiatesFunction("branches")).isFalse();
  }
}
