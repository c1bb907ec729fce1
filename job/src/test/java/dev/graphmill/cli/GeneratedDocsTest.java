package dev.graphmill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.graphmill.audit.rules.Findings;
import dev.graphmill.engine.Mill;
import dev.graphmill.engine.Passes;
import dev.graphmill.engine.Preset;
import dev.graphmill.engine.Presets;
import dev.graphmill.engine.Tables;
import dev.graphmill.query.NamedQuery;
import dev.graphmill.rewrite.Pass;
import dev.graphmill.rewrite.PassInfo;
import dev.graphmill.rewrite.safety.Refusal;
import dev.graphmill.schemas.Column;
import dev.graphmill.schemas.ErrorCode;
import dev.graphmill.schemas.Table;
import dev.graphmill.tables.rewrites.DeclineReasons;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/**
 * The reference pages come from the declarations. To bring them up to date:
 *
 * <pre>mvn -q test -Dquick -pl job -am -Dtest=GeneratedDocsTest -Dgraphmill.regenerate</pre>
 */
class GeneratedDocsTest {
  private static final String MARK =
      "<!-- GeneratedDocsTest writes everything below this line. -->\n";

  private final StringBuilder text = new StringBuilder();

  @Test
  void tables() throws IOException {
    for (Table<?> table : Tables.all()) {
      String flag = Tables.OPTIONAL.contains(table) ? " Written with `--with " + table + "`." : "";
      text.append(
          "\n## `%s`\n\n%s%s\n\n| Column | Type | Meaning |\n|---|---|---|\n"
              .formatted(table, table.doc(), flag));
      for (Column<?> column : table.columns()) {
        row(
            "`" + column.name() + "`",
            column.type().name().toLowerCase(Locale.ROOT) + (column.nullable() ? " or null" : ""),
            column.doc());
      }
    }
    text.append("\n## Error codes\n\n| `errors.code` | Cause | Remedy |\n|---|---|---|\n");
    for (ErrorCode code : ErrorCode.values()) {
      row("`" + code + "`", code.doc(), code.remedy());
    }
    check("tables.md");
  }

  @Test
  void passes() throws IOException {
    text.append("\n## Presets\n\n| Preset | Does | Runs |\n|---|---|---|\n");
    for (Preset preset : Presets.all()) {
      row("`" + preset.name() + "`", preset.summary(), preset.describeStages());
    }
    text.append("\n## Passes\n\n| Pass | Does | May change |\n|---|---|---|\n");
    for (Pass pass : Passes.all()) {
      PassInfo info = pass.info();
      row(
          "`" + info.name() + "`",
          info.summary(),
          info.mayChange().isEmpty() ? "Nothing." : info.mayChange());
    }
    text.append(
        "\n## Refusals\n\n| Reason | The rewriter turns an edit down because |\n|---|---|\n");
    for (Refusal refusal : Refusal.values()) {
      row("`" + refusal.label() + "`", refusal.meaning());
    }
    text.append(
        "\n## Reasons of single passes\n\n| Reason | The pass leaves a node alone because |\n|---|---|\n");
    DeclineReasons.ofSinglePasses().forEach((reason, meaning) -> row("`" + reason + "`", meaning));
    text.append("\n## Options\n\n| `--set` | Default | Meaning |\n|---|---|---|\n");
    Mill.declaredOptions()
        .forEach(option -> row("`" + option.key() + "`", option.defaultText(), option.doc()));
    check("passes.md");
  }

  @Test
  void audits() throws IOException {
    text.append("\n| Rule | Severity | Finds | Remedy |\n|---|---|---|---|\n");
    Findings.rules()
        .forEach(
            rule ->
                row("`" + rule.id() + "`", rule.severity().label(), rule.summary(), rule.remedy()));
    check("audits.md");
  }

  @Test
  void cookbook() throws IOException {
    for (NamedQuery query : NamedQuery.all()) {
      text.append("\n## `%s`\n\n%s".formatted(query.name(), query.question()));
      query
          .defaults()
          .forEach(
              (name, value) -> text.append(" Default: `--param %s=%s`.".formatted(name, value)));
      text.append("\n\n```sql\n").append(query.sql()).append("```\n");
    }
    check("cookbook.md");
  }

  @Test
  void commands() throws IOException {
    Map<List<String>, List<String>> commandsByOption = new LinkedHashMap<>();
    for (CommandLine command : Main.commandLine("").getSubcommands().values()) {
      for (CommandLine.Model.OptionSpec option : command.getCommandSpec().options()) {
        if (!option.usageHelp() && !option.versionHelp()) {
          String name =
              option.longestName() + (option.arity().max() == 0 ? "" : " " + option.paramLabel());
          commandsByOption
              .computeIfAbsent(List.of(name, option.description()[0]), key -> new ArrayList<>())
              .add(command.getCommandName());
        }
      }
    }
    text.append("\n| Flag | Commands | Meaning |\n|---|---|---|\n");
    commandsByOption.entrySet().stream()
        .sorted(Comparator.comparing(option -> option.getKey().get(0)))
        .forEach(
            option ->
                row(
                    "`" + option.getKey().get(0) + "`",
                    String.join(", ", option.getValue()).replace("scan, optimize, audit", "jobs"),
                    option.getKey().get(1)));
    check("commands.md");
  }

  private void row(String... cells) {
    text.append(
        Stream.of(cells)
            .map(cell -> cell.replace("|", "\\|"))
            .collect(Collectors.joining(" | ", "| ", " |\n")));
  }

  private void check(String name) throws IOException {
    Path page = CommandTest.ROOT.resolve("docs").resolve(name);
    String current = Files.readString(page);
    assertThat(current).contains(MARK);
    String fresh = current.substring(0, current.indexOf(MARK)) + MARK + text;
    if (Boolean.getBoolean("graphmill.regenerate")) {
      Files.writeString(page, fresh);
    }
    assertThat(page).as("stale; run this test with -Dgraphmill.regenerate").hasContent(fresh);
  }
}
