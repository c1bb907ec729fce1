package dev.graphmill.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The words of {@link GraphText}. */
final class Tokens {
  private static final Pattern TOKEN =
      Pattern.compile("\"[^\"]*\"|[\\w./+-]+(?::\\d+)?|[^\\s]|\\n");

  private final List<String> tokens = new ArrayList<>();
  private int position;

  Tokens(String text) {
    TOKEN.matcher(text).results().forEach(match -> tokens.add(match.group().replace('\n', ';')));
  }

  String peek(int ahead) {
    return position + ahead < tokens.size() ? tokens.get(position + ahead) : "";
  }

  String next() {
    if (position == tokens.size()) {
      throw new IllegalArgumentException("The graph text ends too soon");
    }
    return tokens.get(position++);
  }

  boolean accept(String token) {
    boolean found = peek(0).equals(token);
    position += found ? 1 : 0;
    return found;
  }

  void expect(String token) {
    if (!accept(token)) {
      throw new IllegalArgumentException(
          "Expected " + token + " after " + tokens.subList(Math.max(0, position - 12), position));
    }
  }

  /** The items up to the closing token, which is consumed. */
  List<String> list(String close) {
    List<String> items = new ArrayList<>();
    while (!accept(close)) {
      items.add(next());
      accept(",");
    }
    return items;
  }

  static String unquote(String token) {
    return token.startsWith("\"") ? token.substring(1, token.length() - 1) : token;
  }
}
