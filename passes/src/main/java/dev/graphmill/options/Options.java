package dev.graphmill.options;

import dev.graphmill.schemas.UsageException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The values that a user gave for options. */
public record Options(Map<String, String> given) {
  public static final Options DEFAULTS = new Options(Map.of());

  /** Throws a {@link UsageException} for a key that nobody declares, or a value it cannot have. */
  public void check(Collection<Option> declared) {
    given.forEach(
        (key, value) -> {
          Option option =
              declared.stream()
                  .filter(candidate -> candidate.covers(key))
                  .findFirst()
                  .orElseThrow(() -> unknown(key, declared));
          if (!value.matches(option.values())) {
            throw new UsageException(
                "The option " + key + " takes " + option.expected() + ", not '" + value + "'.");
          }
        });
  }

  private static UsageException unknown(String key, Collection<Option> declared) {
    List<String> keys = declared.stream().map(Option::key).distinct().sorted().toList();
    return new UsageException("There is no option '" + key + "'. The options are " + keys + ".");
  }

  public String text(Option option) {
    return given.getOrDefault(option.key(), option.defaultValue());
  }

  public boolean flag(Option option) {
    return Boolean.parseBoolean(text(option));
  }

  public long number(Option option) {
    return Long.parseLong(text(option));
  }

  /** For a key that ends in {@code .*}: each given value by the rest of its key, sorted. */
  public Map<String, String> all(Option option) {
    Map<String, String> values = new TreeMap<>();
    given.forEach(
        (key, value) -> {
          if (option.covers(key)) {
            values.put(key.substring(option.prefix().length()), value);
          }
        });
    return values;
  }
}
