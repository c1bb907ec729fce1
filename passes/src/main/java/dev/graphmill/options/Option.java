package dev.graphmill.options;

import java.util.List;

/**
 * A setting that {@code --set key=value} changes. A key that ends in {@code .*} stands for any key
 * with that prefix.
 *
 * @param values a regular expression for the values that are allowed
 * @param expected the same in words
 */
public record Option(String key, String defaultValue, String values, String expected, String doc) {
  public static Option flag(String key, boolean defaultValue, String doc) {
    return new Option(key, String.valueOf(defaultValue), "true|false", "true or false", doc);
  }

  public static Option number(String key, long defaultValue, String doc) {
    return new Option(key, String.valueOf(defaultValue), "\\d{1,18}", "a whole number", doc);
  }

  /** The first choice is the default. */
  public static Option choice(String key, List<String> choices, String doc) {
    return new Option(key, choices.get(0), String.join("|", choices), "one of " + choices, doc);
  }

  public static Option text(String key, String doc) {
    return new Option(key, "", "(?s).*", "text", doc);
  }

  boolean covers(String given) {
    return key.endsWith(".*") ? given.startsWith(prefix()) : given.equals(key);
  }

  String prefix() {
    return key.substring(0, key.length() - 1);
  }
}
