package dev.graphmill.view;

import dev.graphmill.facts.protect.Endpoints;
import dev.graphmill.facts.shape.ShapeInference;
import dev.graphmill.facts.shape.Shapes;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Graph;
import dev.graphmill.graph.Output;
import dev.graphmill.io.MetaGraph;
import dev.graphmill.ops.Ops;
import dev.graphmill.ops.Types;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.tables.Subject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/**
 * What the page says of a TensorFlow graph. A broken graph is still drawn, with a note on what it
 * lacks.
 */
final class GraphFacts implements Drawable {
  private static final int MOST_OUTPUTS = 1000;

  private final List<String> notes = new ArrayList<>();
  private final Map<Body, Shapes> shapes;
  private final Map<NodeName, String> loops;
  private final XlaMarks xla;
  private final Subject subject;
  private final Endpoints endpoints;

  GraphFacts(Subject subject, Endpoints endpoints) {
    this.subject = subject;
    this.endpoints = endpoints;
    shapes = attempt("shapes", () -> ShapeInference.asCalled(subject.graph()), Map.of());
    loops = attempt("loop frames", () -> LoopMarks.of(subject.graph()), Map.of());
    xla = attempt("XLA clusters", () -> XlaMarks.of(subject), XlaMarks.NONE);
  }

  @Override
  public Graph graph() {
    return subject.graph();
  }

  @Override
  public List<String> tags() {
    MetaGraph meta = subject.model().meta();
    return meta == null ? List.of() : meta.tags();
  }

  @Override
  public List<Drawing.Signature> signatures() {
    return attempt(
        "signatures",
        () -> new SignatureList(graph().top(), this::tensor).of(subject, endpoints),
        List.of());
  }

  @Override
  public List<String> notes() {
    return notes;
  }

  @Override
  public Drawing.Facts factsOf(Body body, int node) {
    if (!body.isNode(node)) {
      boolean argument = body.is(node, Ops.ARGUMENT);
      String role = argument ? "argument" : body.is(node, Ops.MISSING) ? "missing" : "result";
      List<String> outputs = argument ? List.of(tensor(body, Output.of(node))) : List.of();
      return new Drawing.Facts(role, true, null, outputs, List.of(), null, null, null);
    }
    List<String> outputs = new ArrayList<>();
    for (int port = 0; port < Math.min(body.outputCount(node), MOST_OUTPUTS); port++) {
      outputs.add(tensor(body, new Output(node, port)));
    }
    NodeName name = NodeName.of(body, node);
    return new Drawing.Facts(
        body.opName(node),
        false,
        body.device(node).isEmpty() ? null : body.device(node),
        outputs,
        AttrText.of(body.attrs(node)).entrySet().stream()
            .map(attr -> List.of(attr.getKey(), attr.getValue()))
            .toList(),
        loops.get(name),
        xla.clusters().get(name),
        xla.blockers().get(name));
  }

  private String tensor(Body body, Output output) {
    Shapes ofBody = shapes.get(body);
    return Objects.toString(Types.name(body.outputType(output)), "?")
        + (ofBody == null ? "" : Objects.toString(ofBody.shape(output).text(), ""));
  }

  private <T> T attempt(String what, Supplier<T> analysis, T otherwise) {
    try {
      return analysis.get();
    } catch (GraphException e) {
      notes.add("No " + what + " are shown: [" + e.code() + "] " + e.detail() + ".");
      return otherwise;
    }
  }
}
