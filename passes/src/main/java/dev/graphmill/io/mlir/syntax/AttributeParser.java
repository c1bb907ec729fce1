package dev.graphmill.io.mlir.syntax;

import dev.graphmill.graph.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads attributes and their aliases. */
final class AttributeParser {
  /** The bytes are those of its text, with its own aliases spelt out. */
  private record Aliased(Attribute value, long bytes) {}

  private static final Type I64 = Type.scalar("i64");
  private static final Type F64 = Type.scalar("f64");
  private static final Set<String> BRACKETED =
      Set.of("affine_map", "affine_set", "sparse", "strided", "distinct", "loc");

  private final Cursor in;
  private final TypeParser types;
  private final LocationParser locations;
  private final Allowance allowance;
  private final Recent<Attribute> values;
  private final Map<String, Aliased> aliases = new HashMap<>();

  AttributeParser(Cursor in, TypeParser types, LocationParser locations, Allowance allowance) {
    this.in = in;
    this.types = types;
    this.locations = locations;
    this.allowance = allowance;
    this.values = in.recent();
  }

  void define(String alias) {
    int start = in.offset();
    long before = allowance.left();
    Attribute value = attribute();
    aliases.put(alias, new Aliased(value, in.offset() - start + before - allowance.left()));
  }

  /** Reads a dictionary if one is next. */
  void optionalDictionary(Map<String, Attribute> into) {
    if (in.peek() == '{' && !in.sees("{-#")) {
      dictionary(into);
    }
  }

  Map<String, Attribute> dictionary(Map<String, Attribute> into) {
    in.expect('{');
    in.listUntil(
        '}',
        () -> {
          int start = in.offset();
          String key = in.wordOrString("the name of an attribute");
          if (into.put(key, in.take('=') ? shared() : Attribute.UNIT) != null) {
            throw in.errorAt(start, "the attribute " + Names.shortened(key) + " is given twice");
          }
        });
    return into;
  }

  private Attribute shared() {
    int start = in.offset();
    Attribute value = attribute();
    Attribute earlier = values.get(start, in.tokenEnd());
    return earlier != null ? earlier : values.put(start, in.tokenEnd(), value);
  }

  Attribute attribute() {
    in.descend();
    int next = in.peek();
    Attribute value =
        switch (next) {
          case '"' -> text();
          case '[' -> items();
          case '{' -> new Attribute.Dictionary(dictionary(new LinkedHashMap<>()));
          case '@' -> symbol();
          case '#' -> ofDialect();
          case '!', '(' -> new Attribute.OfType(types.type());
          default -> next == '-' || Cursor.isDigit(next) ? numeral() : afterKeyword();
        };
    in.ascend();
    return value;
  }

  private Attribute text() {
    Attribute text = new Attribute.Text(in.string());
    optionalType();
    return text;
  }

  private Type optionalType() {
    return in.take(':') ? types.type() : Type.UNKNOWN;
  }

  private Attribute items() {
    List<Attribute> items = new ArrayList<>();
    in.expect('[');
    in.listUntil(']', () -> items.add(attribute()));
    return new Attribute.Items(items);
  }

  private Attribute symbol() {
    int start = in.offset();
    String name = in.symbol();
    if (!in.sees("::")) {
      return new Attribute.Symbol(name, Map.of());
    }
    while (in.take("::")) {
      in.symbol();
    }
    return new Attribute.Other(in.textFrom(start));
  }

  private Attribute numeral() {
    String spelling = in.number();
    return new Attribute.Numeral(
        spelling, in.take(':') ? types.type() : spelling.indexOf('.') < 0 ? I64 : F64);
  }

  private Attribute afterKeyword() {
    int start = in.offset();
    String word = in.word("the value of an attribute");
    return switch (word) {
      case "true", "false" -> new Attribute.Flag(word.equals("true"));
      case "unit" -> Attribute.UNIT;
      case "array" -> array();
      case "dense" -> dense();
      case "dense_resource" -> {
        in.expect('<');
        String key = in.wordOrString("the key of a resource");
        yield new Attribute.Resource(key, closeConstant());
      }
      case "opaque" -> {
        in.expect('<');
        in.string();
        in.expect(',');
        yield opaque();
      }
      default -> {
        if (BRACKETED.contains(word)) {
          yield other(start);
        }
        in.moveTo(start);
        yield new Attribute.OfType(types.type());
      }
    };
  }

  private Attribute array() {
    List<Attribute> items = new ArrayList<>();
    in.expect('<');
    Type type = types.type();
    in.take(':');
    in.listUntil(
        '>',
        () ->
            items.add(
                Cursor.isWordStart(in.peek())
                    ? attribute()
                    : new Attribute.Numeral(in.number(), type)));
    return new Attribute.Items(items);
  }

  /** The type comes after the values, so they are passed over for now. */
  private Attribute dense() {
    in.expect('<');
    int start = in.offset();
    in.skipUntil('>');
    return new Attribute.Dense(start, in.offset(), closeConstant());
  }

  private Attribute opaque() {
    int start = in.offset();
    in.string();
    return new Attribute.Opaque(start, closeConstant());
  }

  private Type closeConstant() {
    in.expect('>');
    in.expect(':');
    return types.type();
  }

  private Attribute ofDialect() {
    int start = in.offset();
    String name = in.markedName('#');
    if (in.adjacent() != '<') {
      return name.indexOf('.') < 0 ? aliased(name, start) : new Attribute.Other(name);
    }
    int bracket = in.offset();
    in.expect('<');
    Attribute value;
    switch (name) {
      case "#tf_type.shape", "#tf.shape" -> value = new Attribute.Shape(types.sizes());
      case "#tf_type.placeholder", "#tf.placeholder" ->
          value = new Attribute.Placeholder(in.string().text());
      case "#tf_type.func", "#tf.func" -> {
        String function = in.peek() == '"' ? in.string().text() : in.symbol();
        in.expect(',');
        value = new Attribute.Symbol(function, dictionary(new LinkedHashMap<>()));
      }
      default -> {
        if (name.equals("#tf_type") && in.takeWord("tensor_proto")) {
          in.expect(':');
          return opaque();
        }
        in.moveTo(bracket);
        return other(start);
      }
    }
    in.expect('>');
    return value;
  }

  private Attribute aliased(String name, int start) {
    Aliased alias = aliases.get(name);
    if (alias != null) {
      allowance.chargeBytes(alias.bytes());
      return alias.value();
    } else if (locations.defines(name)) {
      return new Attribute.Other(name);
    }
    throw in.errorAt(start, "the attribute " + name + " is not defined");
  }

  private Attribute other(int start) {
    while (in.adjacent() == '<' || in.adjacent() == '[' || in.adjacent() == '(') {
      in.skipBrackets();
    }
    optionalType();
    return new Attribute.Other(in.textFrom(start));
  }
}
