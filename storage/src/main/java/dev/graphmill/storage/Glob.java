package dev.graphmill.storage;

import dev.graphmill.schemas.UsageException;
import java.io.Serializable;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * A pattern over paths: {@code * ? [a-z] {a,b}} within a name, and {@code **} across folders.
 *
 * <p>No library at hand fits. Hadoop's pattern lets {@code *} cross folders. The JDK's matches only
 * local paths, and wants at least one folder where a user writes {@code **} and a slash.
 */
public final class Glob implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final String SPECIAL = "*?[{";

  private final String text;
  private final Pattern pattern;

  public Glob(String text) {
    this.text = text;
    try {
      this.pattern = Pattern.compile(regex(text.replaceAll("^\\./|/$", "")), Pattern.DOTALL);
    } catch (PatternSyntaxException e) {
      throw new UsageException("The glob '" + text + "' is malformed: " + e.getDescription() + ".");
    }
  }

  /** The position of the first special character, or -1 in a plain path. */
  static int firstSpecial(String text) {
    for (int at = 0; at < text.length(); at++) {
      if (SPECIAL.indexOf(text.charAt(at)) >= 0) {
        return at;
      }
    }
    return -1;
  }

  boolean matches(String path) {
    return pattern.matcher(path).matches();
  }

  /**
   * Whether the glob names this file or a folder above it. As in a .gitignore, a glob with no slash
   * may match a name at any depth, and any other is matched from the top.
   */
  public boolean covers(String location, String relativePath) {
    String path = text.startsWith("/") || Storage.hasScheme(text) ? location : relativePath;
    boolean anyDepth = text.lastIndexOf('/', text.length() - 2) < 0;
    for (int end = path.length(); end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (matches(path.substring(anyDepth ? path.lastIndexOf('/', end - 1) + 1 : 0, end))) {
        return true;
      }
    }
    return false;
  }

  private static String regex(String glob) {
    StringBuilder regex = new StringBuilder();
    int braces = 0;
    for (int at = 0; at < glob.length(); at++) {
      char next = glob.charAt(at);
      int close = next == '[' ? glob.indexOf(']', at + 2) : -1;
      if (glob.startsWith("**/", at)) {
        regex.append("(?:.*/)?");
        at += 2;
      } else if (glob.startsWith("**", at)) {
        regex.append(".*");
        at++;
      } else if (next == '*' || next == '?') {
        regex.append(next == '*' ? "[^/]*" : "[^/]");
      } else if (close > 0) {
        String members = glob.substring(at + 1, close).replaceAll("[\\\\\\[\\]&]", "\\\\$0");
        regex.append('[').append(members.replaceFirst("^!", "^")).append(']');
        at = close;
      } else if (next == '{') {
        regex.append("(?:");
        braces++;
      } else if (braces > 0 && (next == ',' || next == '}')) {
        regex.append(next == ',' ? '|' : ')');
        braces -= next == '}' ? 1 : 0;
      } else {
        char literal = next == '\\' && at + 1 < glob.length() ? glob.charAt(++at) : next;
        regex.append(literal < 128 && !Character.isLetterOrDigit(literal) ? "\\" : "");
        regex.append(literal);
      }
    }
    return regex.toString();
  }

  @Override
  public String toString() {
    return text;
  }
}
