package dev.graphmill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RowFormatTest {
  private static String print(RowFormat format, Object... row) {
    StringWriter out = new StringWriter();
    List<String> header = IntStream.range(0, row.length).mapToObj(index -> "c" + index).toList();
    format.print(header, List.of(Arrays.asList(row)).iterator(), new PrintWriter(out));
    return out.toString();
  }

  @Test
  void csvIsSafeInASpreadsheet() {
    assertThat(print(RowFormat.CSV, "=1+1", " @x", -3, "a,\"b\"", "a;=b", null))
        .isEqualTo("c0,c1,c2,c3,c4,c5\n'=1+1,' @x,-3,\"a,\"\"b\"\"\",\"a;=b\",\n");
  }

  @Test
  void jsonKeepsTypes() {
    assertThat(print(RowFormat.JSON, "<a>", 1L, null, Map.of("k", List.of(true)), Double.NaN))
        .isEqualTo(
            "[\n{\"c0\":\"<a>\",\"c1\":1,\"c2\":null,\"c3\":{\"k\":[true]},\"c4\":\"NaN\"}\n]\n");
  }

  @Test
  void tableSendsNoControlCodeToTheTerminal() {
    assertThat(print(RowFormat.TABLE, "a\n\033[2J", 7)).endsWith("a\\n\\x1b[2J   7\n");
  }

  @Test
  void csvQuotesOnlyWhatItMust() {
    assertThat(print(RowFormat.CSV, "#a", " b ", "", "c\td", "e\nf", "é"))
        .endsWith("\n#a, b ,,\"c\td\",\"e\nf\",é\n");
  }

  @Test
  void tableAlignsNumbersToTheRight() {
    assertThat(print(RowFormat.TABLE, "[é]", 1234, null, "x"))
        .isEqualTo("c0     c1  c2  c3\n---  ----  --  --\n[é]  1234      x\n");
  }

  @Test
  void tableWithoutRowsKeepsItsHeader() {
    StringWriter out = new StringWriter();
    RowFormat.TABLE.print(
        List.of("op", "nodes"), Collections.emptyIterator(), new PrintWriter(out));
    assertThat(out).hasToString("op  nodes\n--  -----\n");
  }

  @Test
  void statementWithoutColumnsPrintsNothing() {
    assertThat(print(RowFormat.TABLE)).isBlank();
  }

  @Test
  void csvKeepsLongCellsEmptyRowsAndLineEnds() {
    assertThat(print(RowFormat.CSV, "x".repeat(100_000))).hasSize(100_004);
    assertThat(print(RowFormat.CSV, "")).isEqualTo("c0\n\n");
    assertThat(print(RowFormat.CSV, "a\r\nb")).isEqualTo("c0\n\"a\r\nb\"\n");
  }
}
