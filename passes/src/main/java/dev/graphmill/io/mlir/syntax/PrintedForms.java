package dev.graphmill.io.mlir.syntax;

import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads the ops that have a syntax of their own: modules, functions, calls and constants. */
final class PrintedForms {
  /** Short names, and those from before the ops had their own dialects. */
  private static final Map<String, String> CURRENT_NAMES =
      Map.of(
          "module", Operation.MODULE,
          "func", Operation.FUNCTION,
          "builtin.func", Operation.FUNCTION,
          "return", Operation.RETURN,
          "std.return", Operation.RETURN,
          "call", Operation.CALL,
          "std.call", Operation.CALL,
          "constant", Operation.CONSTANT,
          "std.constant", Operation.CONSTANT,
          "tf_executor.SwitchN", "tf_executor._SwitchN");

  private final OperationParser parser;

  PrintedForms(OperationParser parser) {
    this.parser = parser;
  }

  static String currentName(String name) {
    return CURRENT_NAMES.getOrDefault(name, name);
  }

  /** The count is that of the results which the text has named. */
  Operation read(int results) {
    int offset = parser.in.offset();
    Operation operation = parser.start(currentName(parser.in.word("an op")), offset);
    switch (operation.name) {
      case Operation.MODULE -> module(operation);
      case Operation.FUNCTION -> function(operation);
      case Operation.CALL -> call(operation);
      case Operation.CONSTANT -> constant(operation);
      case Operation.RETURN, "tf_device.return", ExecutorForms.FETCH, ExecutorForms.YIELD ->
          terminator(operation);
      default -> {
        if (!new ExecutorForms(parser, operation).read()) {
          new ForeignForm(parser, operation).read(results);
          return operation;
        }
      }
    }
    operation.location = parser.locations.optional();
    return operation;
  }

  private void module(Operation module) {
    if (parser.in.peek() == '@') {
      parser.in.symbol();
    }
    keywordAttributes(module);
    module.regions.add(parser.region(List.of()));
  }

  private void keywordAttributes(Operation operation) {
    if (parser.in.takeWord("attributes")) {
      parser.attributes.dictionary(operation.attributes);
    }
  }

  private void function(Operation function) {
    Cursor in = parser.in;
    if (in.peek() != '@') {
      function.attributes.put("sym_visibility", text(in.word("the name of a function")));
    }
    function.attributes.put("sym_name", text(in.symbol()));
    List<OperationParser.Argument> arguments = new ArrayList<>();
    List<Attribute> argumentAttributes = new ArrayList<>();
    in.expect('(');
    in.listUntil(
        ')',
        () -> {
          Map<String, Attribute> attributes = new LinkedHashMap<>();
          if (in.peek() == '%') {
            arguments.add(parser.argument(attributes));
          } else {
            skipTypeWithAttributes(); // A declaration does not name its arguments.
          }
          argumentAttributes.add(new Attribute.Dictionary(attributes));
        });
    function.attributes.put("arg_attrs", new Attribute.Items(argumentAttributes));
    if (in.take("->")) {
      if (in.take('(')) {
        in.listUntil(')', this::skipTypeWithAttributes);
      } else {
        parser.types.type();
      }
    }
    keywordAttributes(function);
    if (in.peek() == '{') {
      function.regions.add(parser.region(arguments));
    }
  }

  private void skipTypeWithAttributes() {
    parser.types.type();
    parser.attributes.optionalDictionary(new HashMap<>());
    parser.locations.optional();
  }

  private static Attribute text(String value) {
    return new Attribute.Text(Span.of(value));
  }

  private void call(Operation call) {
    call.attributes.put("callee", new Attribute.Symbol(parser.in.symbol(), Map.of()));
    parser.bracketedOperands(call);
    parser.attributes.optionalDictionary(call.attributes);
    parser.signature(call);
  }

  private void constant(Operation constant) {
    parser.attributes.optionalDictionary(constant.attributes);
    Attribute value = parser.attributes.attribute();
    Type type = parser.in.take(':') ? parser.types.type() : Type.UNKNOWN;
    if (value instanceof Attribute.Typed typed) {
      type = typed.type();
    } else if (value instanceof Attribute.Flag) {
      type = Type.scalar("i1");
    }
    constant.attributes.put("value", value);
    constant.addResults(List.of(type));
  }

  private void terminator(Operation terminator) {
    parser.attributes.optionalDictionary(terminator.attributes);
    if (parser.in.peek() == '%') {
      parser.operands(terminator);
      parser.in.expect(':');
      int offset = parser.in.offset();
      parser.checkOperands(terminator, parser.types.list(), offset);
      parser.attributes.optionalDictionary(terminator.attributes);
    }
  }
}
