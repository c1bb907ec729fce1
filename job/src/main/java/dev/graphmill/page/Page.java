package dev.graphmill.page;

import com.github.mustachejava.DefaultMustacheFactory;
import com.google.gson.Gson;
import dev.graphmill.query.Resources;
import java.io.StringReader;
import java.io.StringWriter;
import java.net.URI;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One HTML file that holds its style, its scripts and its data, and may load nothing else. */
public final class Page {
  private static final String ROOT = "/dev/graphmill/";
  private static final String WEBJARS = "/META-INF/resources/webjars/";
  private static final Pattern IMPORT =
      Pattern.compile("^import \\{[^}]*} from \"([^\"]+)\";$", Pattern.MULTILINE);

  /** Gson's default escapes the angle brackets, so no name can end the script element. */
  private static final Gson JSON = new Gson();

  private Page() {}

  /**
   * Joins NAME.html, NAME.css and NAME.js from the resource folder of that name.
   *
   * @param libraries scripts among the webjars
   * @param values for the template
   * @param data for the script
   */
  public static String render(
      String name, List<String> libraries, Map<String, Object> values, Object data) {
    String files = ROOT + name + "/" + name;
    Map<String, Object> all = new HashMap<>(values);
    all.put("style", resource(ROOT + "page/page.css") + resource(files + ".css"));
    all.put("libraries", libraries.stream().map(library -> resource(WEBJARS + library)).toList());
    all.put("script", withImports(URI.create(files + ".js"), new HashSet<>()));
    all.put("data", JSON.toJson(data));
    return fill(resource(files + ".html"), all);
  }

  /** The text, or its start and how much is left out. */
  public static String shortened(String text, int mostCharacters) {
    int length = text.codePointCount(0, text.length());
    return length <= mostCharacters
        ? text
        : text.substring(0, text.offsetByCodePoints(0, mostCharacters))
            + String.format(Locale.ROOT, "… (%,d more characters)", length - mostCharacters);
  }

  /** Fills a Mustache template. */
  public static String fill(String template, Map<String, ?> values) {
    StringWriter text = new StringWriter();
    new DefaultMustacheFactory().compile(new StringReader(template), "page").execute(text, values);
    return text.toString();
  }

  /**
   * A module with each import replaced by the module that it names, once. They end up in one scope,
   * so no two may declare the same name. A bundler would make the build need Node.js.
   */
  private static String withImports(URI module, Set<URI> included) {
    if (!included.add(module)) {
      return "";
    }
    return IMPORT
        .matcher(resource(module.getPath()))
        .replaceAll(
            line -> Matcher.quoteReplacement(withImports(module.resolve(line.group(1)), included)));
  }

  private static String resource(String path) {
    return Resources.text(Page.class, path);
  }
}
