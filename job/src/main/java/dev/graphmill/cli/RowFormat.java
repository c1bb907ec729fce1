package dev.graphmill.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.univocity.parsers.csv.CsvWriter;
import com.univocity.parsers.csv.CsvWriterSettings;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.nocrala.tools.texttablefmt.BorderStyle;
import org.nocrala.tools.texttablefmt.CellStyle;
import org.nocrala.tools.texttablefmt.ShownBorders;
import org.nocrala.tools.texttablefmt.Table;

/** The ways to print rows. Values are null, text, numbers, flags, times, bytes, lists and maps. */
enum RowFormat {
  /** Aligned columns. Every row is held until the widths are known. */
  TABLE {
    @Override
    void print(List<String> header, Iterator<List<@Nullable Object>> rows, PrintWriter out) {
      List<String> cells = new ArrayList<>(header);
      boolean[] numeric = new boolean[header.size()];
      while (rows.hasNext()) {
        for (Object value : rows.next()) {
          numeric[cells.size() % header.size()] |= value instanceof Number;
          cells.add(Text.printable(text(value)));
        }
      }
      // The header is underlined only if a row follows it, so a blank row is added and not printed.
      cells.addAll(Collections.nCopies(header.size(), ""));
      Table table =
          new Table(header.size(), BorderStyle.DESIGN_FORMAL_WIDE, ShownBorders.HEADER_AND_COLUMNS);
      for (int at = 0; at < cells.size(); at++) {
        table.addCell(cells.get(at), numeric[at % header.size()] ? NUMBER_CELL : TEXT_CELL);
      }
      String[] lines = table.renderAsStringArray();
      for (int at = 0; at < lines.length - 1; at++) {
        out.println(lines[at].stripTrailing());
      }
    }
  },

  CSV {
    @Override
    void print(List<String> header, Iterator<List<@Nullable Object>> rows, PrintWriter out) {
      CsvWriterSettings settings = new CsvWriterSettings();
      // Spreadsheets in some locales split cells at semicolons or tabs.
      settings.setQuotationTriggers(';', '\t', '\r', '"');
      settings.getFormat().setComment(';'); // The default, '#', would get a first cell quoted.
      settings.trimValues(false);
      settings.setSkipEmptyLines(false);
      settings.setNormalizeLineEndingsWithinQuotes(false);
      settings.setEmptyValue("");
      settings.setMaxCharsPerColumn(-1);
      settings.setMaxColumns(header.size());
      CsvWriter csv = new CsvWriter(out, settings);
      csv.writeRow(header.stream().map(RowFormat::csvCell).toArray());
      rows.forEachRemaining(row -> csv.writeRow(row.stream().map(RowFormat::csvCell).toArray()));
      csv.flush();
    }
  },

  /** An array with one object to a line. */
  JSON {
    @Override
    void print(List<String> header, Iterator<List<@Nullable Object>> rows, PrintWriter out) {
      out.print("[");
      for (String separator = "\n"; rows.hasNext(); separator = ",\n") {
        List<@Nullable Object> row = rows.next();
        JsonObject object = new JsonObject();
        for (int at = 0; at < row.size(); at++) {
          object.add(
              object.has(header.get(at)) ? header.get(at) + "_" + at : header.get(at),
              json(row.get(at)));
        }
        out.print(separator + object);
      }
      out.println("\n]");
    }
  };

  private static final CellStyle TEXT_CELL = plainCell(CellStyle.HorizontalAlign.LEFT);
  private static final CellStyle NUMBER_CELL = plainCell(CellStyle.HorizontalAlign.RIGHT);

  abstract void print(List<String> header, Iterator<List<@Nullable Object>> rows, PrintWriter out);

  /** Without the library's handling of terminal colours, which adds escape codes to the text. */
  private static CellStyle plainCell(CellStyle.HorizontalAlign align) {
    return new CellStyle(
        align, CellStyle.AbbreviationStyle.CROP, CellStyle.NullStyle.EMPTY_STRING, false);
  }

  private static String text(@Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    }
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    return value instanceof Map || value instanceof List
        ? json(value).toString()
        : Objects.toString(value, "");
  }

  /** Text that a spreadsheet would take for a formula gets a leading apostrophe. */
  private static String csvCell(@Nullable Object value) {
    String text = text(value);
    String visible = text.stripLeading();
    if (!(value instanceof Number)
        && (text.startsWith("\t")
            || text.startsWith("\r")
            || (!visible.isEmpty() && "=+-@".indexOf(visible.charAt(0)) >= 0))) {
      return "'" + text;
    }
    return text;
  }

  private static JsonElement json(@Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      JsonObject object = new JsonObject();
      map.forEach((key, member) -> object.add(text(key), json(member)));
      return object;
    }
    if (value instanceof List<?> list) {
      JsonArray array = new JsonArray();
      list.forEach(element -> array.add(json(element)));
      return array;
    }
    if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
      return new JsonPrimitive(number);
    }
    if (value instanceof Boolean flag) {
      return new JsonPrimitive(flag);
    }
    return value == null ? JsonNull.INSTANCE : new JsonPrimitive(text(value));
  }
}
