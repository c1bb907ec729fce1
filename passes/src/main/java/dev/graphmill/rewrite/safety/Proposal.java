package dev.graphmill.rewrite.safety;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.graph.NodeSpec;
import dev.graphmill.graph.Output;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.FunctionDef;

/** The changes that one edit asks for, before any is made. {@link EditReview} reads them. */
public abstract class Proposal {
  /** A node to be made. */
  public record Added(String name, NodeSpec spec, String device) {}

  /** What becomes of one node, or of the readers of one of its outputs. */
  protected static final class Change {
    public final int origin;

    /** The node that stands for the origin afterwards: itself, or a new one. */
    public final int target;

    public List<Output> inputs;
    public @Nullable NodeSpec spec;
    public final Map<String, @Nullable AttrValue> attrs = new LinkedHashMap<>();

    /** The control inputs that the pass has asked for. */
    public final IntList awaited = new IntList(1);

    /** Those that stand in for dropped inputs. */
    public int[] controls = {};

    public Change(int origin, int target, List<Output> inputs) {
      this.origin = origin;
      this.target = target;
      this.inputs = inputs;
    }
  }

  final Guards guards;
  protected final Body body;
  protected final int subject;
  protected final int firstAdded;
  protected final List<Added> added = new ArrayList<>(2);
  protected final List<FunctionDef> functions = new ArrayList<>(0);
  protected final Map<Integer, Change> changes = new LinkedHashMap<>();
  protected final Map<Output, Output> moves = new LinkedHashMap<>();
  protected final Set<Integer> skipped = new LinkedHashSet<>();
  protected final Set<Integer> removed = new LinkedHashSet<>();
  protected final Set<Exemption> exemptions = EnumSet.noneOf(Exemption.class);

  protected Proposal(Guards guards, int subject) {
    this.guards = guards;
    this.body = guards.body;
    this.subject = subject;
    this.firstAdded = body.size();
  }
}
