package dev.graphmill.audit.targets;

import dev.graphmill.facts.shape.Shape;
import dev.graphmill.graph.Attrs;
import dev.graphmill.graph.Site;
import dev.graphmill.tensor.Tensor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A node that a converter has to translate, with what it knows of the inputs. */
record KeptNode(Site site, List<Input> inputs) {
  /**
   * One data input.
   *
   * @param value known only for some small constants
   * @param origin for a resource or a list, the node that made it
   */
  record Input(boolean constant, Shape shape, @Nullable Tensor value, @Nullable Site origin) {
    static final Input MISSING = new Input(false, Shape.UNRANKED, null, null);
  }

  String op() {
    return site.op();
  }

  Attrs attrs() {
    return site.attrs();
  }

  /** A graph under audit may lack inputs. */
  Input input(int slot) {
    return slot < inputs.size() ? inputs.get(slot) : Input.MISSING;
  }
}
