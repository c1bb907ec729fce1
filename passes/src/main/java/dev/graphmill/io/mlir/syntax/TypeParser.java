package dev.graphmill.io.mlir.syntax;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads types. Those of other dialects are kept as their text. */
final class TypeParser {
  /** The types of a function or of an operation. */
  record Signature(List<Type> inputs, List<Type> results) {}

  private static final Pattern SCALAR = Pattern.compile("[su]?i\\d+|[bt]?f\\d+\\w*|index|none");
  private static final Set<String> BRACKETED = Set.of("complex", "memref", "tuple", "vector");
  private static final Set<String> HANDLES = Set.of("!tf_type.resource", "!tf_type.variant");

  /** TensorFlow's own limit. */
  private static final int MOST_DIMENSIONS = 254;

  private final Cursor in;
  private final Map<String, Type> aliases = new HashMap<>();

  private final Map<String, Type> known = new HashMap<>();
  private final Recent<Type> tensors;

  TypeParser(Cursor in) {
    this.in = in;
    this.tensors = in.recent();
  }

  void define(String alias) {
    aliases.put(alias, type());
  }

  Type type() {
    in.descend();
    int start = in.offset();
    Type type;
    if (in.peek() == '(') {
      signature();
      type = Type.scalar("function");
    } else if (in.peek() == '!') {
      type = ofDialect();
    } else {
      String word = in.word("a type");
      type = word.equals("tensor") ? tensor() : builtIn(word, start);
    }
    in.ascend();
    return type;
  }

  private Type builtIn(String word, int start) {
    if (BRACKETED.contains(word) && in.peek() == '<') {
      in.skipBrackets();
      return Type.scalar(in.textFrom(start).replace(" ", ""));
    }
    if (!known.containsKey(word) && !SCALAR.matcher(word).matches()) {
      in.moveTo(start);
      throw in.expected("a type");
    }
    return known.computeIfAbsent(word, Type::scalar);
  }

  private Type tensor() {
    int start = in.offset();
    if (in.peek() != '<') {
      throw in.expected("'<'");
    }
    in.skipBrackets();
    int end = in.tokenEnd();
    Type type = tensors.get(start, end);
    if (type == null) {
      in.moveTo(start + 1);
      List<Long> sizes = sizes();
      Type element = type();
      if (in.peek() == ',') { // An encoding, such as the bounds of the sizes.
        in.moveTo(start);
        in.skipBrackets();
      } else {
        in.expect('>');
      }
      type = new Type(element.element(), sizes, element.contents());
      tensors.put(start, end, type);
    }
    return type;
  }

  /** Reads {@code ?x2}, with any {@code x} after it. Null for an unknown rank. */
  @Nullable List<Long> sizes() {
    if (in.take('*')) {
      in.take('x');
      return null;
    }
    List<Long> sizes = new ArrayList<>();
    while (in.peek() == '?' || Cursor.isDigit(in.peek())) {
      if (sizes.size() == MOST_DIMENSIONS) {
        throw in.errorAt(in.offset(), "a tensor has at most " + MOST_DIMENSIONS + " dimensions");
      }
      sizes.add(in.take('?') ? -1 : in.natural());
      if (!in.take('x')) {
        break;
      }
    }
    return sizes;
  }

  private Type ofDialect() {
    int start = in.offset();
    String name = in.markedName('!');
    if (name.startsWith("!tf.")) { // The dialect's name before TensorFlow 2.7.
      name = "!tf_type." + name.substring("!tf.".length());
    }
    if (HANDLES.contains(name) && in.take('<')) {
      List<Type> contents = new ArrayList<>();
      in.listUntil('>', () -> contents.add(type()));
      return new Type(name, List.of(), contents);
    }
    if (in.adjacent() == '<') {
      in.skipBrackets();
      return Type.scalar(in.textFrom(start));
    }
    Type type =
        name.indexOf('.') < 0 ? aliases.get(name) : known.computeIfAbsent(name, Type::scalar);
    if (type == null) {
      throw in.errorAt(start, "the type " + name + " is not defined");
    }
    return type;
  }

  /** Reads {@code (a, b) -> c}. */
  Signature signature() {
    List<Type> inputs = bracketed();
    in.expect("->");
    return new Signature(inputs, in.peek() == '(' ? bracketed() : List.of(type()));
  }

  private List<Type> bracketed() {
    List<Type> types = new ArrayList<>();
    in.expect('(');
    in.listUntil(')', () -> types.add(type()));
    return types;
  }

  /** One type or more, with commas between them. */
  List<Type> list() {
    List<Type> types = new ArrayList<>();
    do {
      types.add(type());
    } while (in.take(','));
    return types;
  }
}
