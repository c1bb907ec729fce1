package dev.graphmill.io.mlir.syntax;

import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The text between two {@code // -----} lines, parsed. Each part has its own names and aliases.
 *
 * @param text with the separator before it
 * @param resources where the string of each {@code dense_resource} stands, by its key
 */
public record TextPart(Span text, List<Operation> operations, Map<String, Integer> resources) {
  /** Reads the part at the cursor, whose text starts at this offset. */
  public static TextPart read(Span file, int start, Cursor in, Allowance allowance) {
    OperationParser parser = new OperationParser(in, allowance);
    List<Operation> operations = new ArrayList<>();
    Map<String, Integer> resources = new HashMap<>();
    do {
      if (in.peek() == '#') {
        String alias = in.markedName('#');
        in.expect('=');
        if (in.seesWord("loc")) {
          parser.locations.define(alias);
        } else {
          parser.attributes.define(alias);
        }
      } else if (in.peek() == '!') {
        String alias = in.markedName('!');
        in.expect('=');
        in.takeWord("type");
        parser.types.define(alias);
      } else if (in.take("{-#")) {
        readResources(in, resources);
      } else {
        operations.add(parser.operation());
      }
    } while (in.peek() != Cursor.END && in.separator() == Cursor.NO_SEPARATOR);
    parser.locations.finish();
    int end = in.peek() == Cursor.END ? file.end() : in.separator();
    return new TextPart(new Span(file.data(), start, end), operations, resources);
  }

  /** The section nests its keys by dialect, and only the innermost have strings. */
  private static void readResources(Cursor in, Map<String, Integer> resources) {
    while (!in.take("#-}")) {
      if (!in.take('{') && !in.take('}') && !in.take(',')) {
        String key = in.wordOrString("the key of a resource");
        in.expect(':');
        if (in.peek() == '"') {
          resources.put(key, in.offset());
          in.string();
        } else if (in.peek() != '{') {
          in.word("the value of a resource");
        }
      }
    }
  }
}
