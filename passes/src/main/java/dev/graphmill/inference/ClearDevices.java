package dev.graphmill.inference;

import dev.graphmill.graph.Body;
import dev.graphmill.rewrite.BodyPass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.Rewriter;

/** Empties every node's {@code device}. */
public final class ClearDevices implements BodyPass {
  private static final PassInfo INFO =
      new PassInfo(
              "clear-devices", "Removes device placements, so that the graph loads on any machine.")
          .mayChange("Where nodes run.");

  @Override
  public PassInfo info() {
    return INFO;
  }

  @Override
  public void run(Body body, Rewriter rewriter) {
    for (int node : body.nodes()) {
      if (body.deviceId(node) != 0) {
        rewriter.setDevice(node, "");
      }
    }
  }
}
