package dev.graphmill.programs;

import dev.graphmill.facts.protect.Endpoints;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A graph, and how to call it.
 *
 * @param blocks the functions, each before its callers, and then the top level
 * @param feeds a literal for each tensor that is fed
 * @param unfetched outputs that are protected, but that this caller does not ask for
 */
public record Program(List<Block> blocks, Map<String, String> feeds, List<String> unfetched) {

  Block top() {
    return blocks.get(blocks.size() - 1);
  }

  List<String> fetches() {
    return top().results().stream().filter(name -> !unfetched.contains(name)).distinct().toList();
  }

  Endpoints endpoints() {
    return new Endpoints(
        List.copyOf(feeds.keySet()),
        Stream.concat(top().results().stream(), top().targets().stream()).distinct().toList());
  }

  Stream<Statement> statements() {
    return blocks.stream().flatMap(block -> block.statements().stream());
  }

  /** The graph in the notation of {@code GraphText}. */
  public String text() {
    return blocks.stream().map(Block::text).collect(Collectors.joining());
  }

  /** Java source for a test that rewrites and calls this program. */
  String asTest(String passes) {
    StringBuilder test = new StringBuilder("assertPasses(\"" + passes + "\")\n");
    test.append("    .on(\"\"\"\n").append(text().indent(8)).append("        \"\"\")\n");
    feeds.forEach((name, value) -> test.append(call("feeding", List.of(name, value))));
    test.append(call("initializing", top().targets())).append(call("fetching", fetches()));
    List<String> others = top().results().stream().filter(unfetched::contains).toList();
    test.append(call("protecting", others));
    return test.append("    .result();\n").toString();
  }

  private static String call(String method, List<String> arguments) {
    return arguments.isEmpty()
        ? ""
        : "    ." + method + "(\"" + String.join("\", \"", arguments) + "\")\n";
  }
}
