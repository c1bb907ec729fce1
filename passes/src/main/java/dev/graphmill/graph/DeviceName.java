package dev.graphmill.graph;

import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A device string in parts. A part that the string leaves open is empty.
 *
 * @param task such as {@code /job:worker/replica:0/task:1}
 * @param type in upper case, such as {@code CPU} or {@code TPU_REPLICATED_CORE}
 */
public record DeviceName(String task, String type, String index) {
  private static final Pattern TASK_PART = Pattern.compile("(job|replica|task):.*");
  private static final Pattern DEVICE_PART = Pattern.compile("(?:device:)?(\\w+)(?::(\\d+|\\*))?");

  /** Takes both {@code /device:GPU:0} and the older {@code /gpu:0}. */
  public static DeviceName parse(String device) {
    StringBuilder task = new StringBuilder();
    String type = "";
    String index = "";
    for (String part : device.split("/", -1)) {
      Matcher matcher = DEVICE_PART.matcher(part);
      if (TASK_PART.matcher(part).matches()) {
        task.append('/').append(part);
      } else if (matcher.matches()) {
        type = matcher.group(1).toUpperCase(Locale.ROOT);
        index = Objects.requireNonNullElse(matcher.group(2), "").replace("*", "");
      }
    }
    return new DeviceName(task.toString(), type, index);
  }

  /** A server runs there whatever names no device. */
  public boolean mayBeFirstCpu() {
    return (type.isEmpty() || type.equals("CPU")) && (index.isEmpty() || index.equals("0"));
  }
}
