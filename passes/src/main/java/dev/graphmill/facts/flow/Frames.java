package dev.graphmill.facts.flow;

import dev.graphmill.graph.Body;
import dev.graphmill.graph.IntList;
import dev.graphmill.ops.Ops;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.GraphException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;

/** The v1 while loops of one body. A frame is an index; an Enter and an Exit are inside theirs. */
public final class Frames {
  public static final int ROOT = 0;

  private final Body body;
  private final int[] order;
  private final int[] frameByNode;
  private final List<String> names = new ArrayList<>(List.of(""));
  private final Map<String, Integer> frameByName = new HashMap<>();
  private final IntList parents = new IntList();
  private final IntList depths = new IntList();

  private Frames(Body body, int[] order) {
    this.body = body;
    this.order = order;
    this.frameByNode = new int[body.size()];
    parents.add(ROOT);
    depths.add(0);
  }

  /** Throws a {@link GraphException} if TensorFlow would refuse the body's frames. */
  public static Frames of(Body body) {
    Frames frames = new Frames(body, NodeOrder.of(body));
    if (body.hasOp(Ops.ENTER)) {
      frames.assign();
      frames.checkInputsAgree();
    }
    frames.checkLoopConditions();
    return frames;
  }

  /**
   * Throws a {@link GraphException} if these nodes cannot run together. A session looks at frames
   * only after it has dropped the other nodes.
   *
   * @param runs holds for the inputs of every node that it holds for
   * @param asFunction whether a loader wraps the top level in a function
   */
  public static void requireRunnable(Body body, IntPredicate runs, boolean asFunction) {
    Frames frames = new Frames(body, Arrays.stream(NodeOrder.of(body)).filter(runs).toArray());
    frames.assign();
    frames.checkInputsAgree();
    for (int node : frames.order) {
      if (body.is(node, Ops.EXIT) && frames.frameOf(node) == ROOT) {
        throw invalid("The Exit " + body.describe(node) + " is in no loop");
      }
    }
    // A session overlooks a second condition at the top level. Whatever runs functions does not.
    if (body.function() != null || asFunction) {
      frames.checkLoopConditions();
    }
  }

  public Body body() {
    return body;
  }

  /** The body's {@link NodeOrder}. Do not change it. */
  public int[] order() {
    return order;
  }

  /** The number of frames, the root included. A parent has a lower index than its children. */
  public int count() {
    return names.size();
  }

  public int frameOf(int node) {
    return frameByNode[node];
  }

  public String name(int frame) {
    return names.get(frame);
  }

  public int parent(int frame) {
    return parents.get(frame);
  }

  public int depth(int frame) {
    return depths.get(frame);
  }

  /** How many of the node's data inputs close a loop. */
  public int backEdgeCount(int node) {
    int count = 0;
    for (int slot = 0; body.is(node, Ops.MERGE) && slot < body.dataInputCount(node); slot++) {
      count += body.isBackEdge(body.inputNode(node, slot), node) ? 1 : 0;
    }
    return count;
  }

  /** Import lets a second back edge pass, but no analysis of the loop can make sense of it. */
  public void requireSingleBackEdges() {
    for (int merge : body.nodesWithOp(Ops.MERGE)) {
      if (backEdgeCount(merge) > 1) {
        throw invalid(
            "The Merge " + body.describe(merge) + " has more than one NextIteration input");
      }
    }
  }

  private int delivered(int producer) {
    return body.is(producer, Ops.EXIT) ? parent(frameOf(producer)) : frameOf(producer);
  }

  private void assign() {
    for (int node : order) {
      int outer = ROOT;
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        if (!body.isBackEdge(body.inputNode(node, slot), node)) {
          outer = delivered(body.inputNode(node, slot));
          break;
        }
      }
      frameByNode[node] = body.is(node, Ops.ENTER) ? enter(node, outer) : outer;
    }
  }

  private int enter(int node, int outer) {
    String name = body.attrs(node).string("frame_name");
    if (name.isEmpty()) {
      throw invalid("The Enter " + body.describe(node) + " has no frame_name");
    }
    int frame = frameByName.computeIfAbsent(name, unused -> names.size());
    if (frame == names.size()) {
      names.add(name);
      parents.add(outer);
      depths.add(depth(outer) + 1);
    } else if (parent(frame) != outer) {
      throw invalid(
          "The Enter %s enters %s from %s, and another does so from %s"
              .formatted(body.describe(node), show(frame), show(outer), show(parent(frame))));
    }
    return frame;
  }

  private void checkInputsAgree() {
    for (int node : order) {
      int expected = body.is(node, Ops.ENTER) ? parent(frameOf(node)) : frameOf(node);
      for (int slot = 0; slot < body.inputCount(node); slot++) {
        int producer = body.inputNode(node, slot);
        if (delivered(producer) != expected) {
          throw invalid(
              "Node %s mixes frames: \"%s\" comes from %s, and its first input from %s"
                  .formatted(
                      body.describe(node),
                      body.name(producer),
                      show(delivered(producer)),
                      show(expected)));
        }
      }
    }
  }

  private void checkLoopConditions() {
    Map<Integer, String> previous = new HashMap<>();
    for (int node : order) {
      if (body.is(node, Ops.LOOP_COND)) {
        String name = body.name(node);
        String other = previous.put(frameOf(node), name);
        // The gradient of a loop adds a counter with a condition of its own.
        if (other != null && !other.contains("LoopCounter") && !name.contains("LoopCounter")) {
          throw invalid(
              "The LoopCond %s is the second in %s, after \"%s\""
                  .formatted(body.describe(node), show(frameOf(node)), other));
        }
      }
    }
  }

  private String show(int frame) {
    return frame == ROOT ? "the root frame" : "the frame \"" + name(frame) + "\"";
  }

  static GraphException invalid(String detail) {
    return new GraphException(ErrorCode.INVALID_FRAMES, detail);
  }
}
