package dev.graphmill.io.mlir.syntax;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One operation. It looks the same whether the text had its generic or its printed form. */
public final class Operation {
  public static final String MODULE = "builtin.module";
  public static final String FUNCTION = "func.func";
  public static final String RETURN = "func.return";
  public static final String CALL = "func.call";
  public static final String CONSTANT = "arith.constant";

  final String name;
  final int offset;
  final List<Value> operands = new ArrayList<>(2);
  final List<Value> results = new ArrayList<>(2);
  final Map<String, Attribute> attributes = new LinkedHashMap<>();
  final List<Region> regions = new ArrayList<>(0);
  Location location = Location.UNKNOWN;

  Operation(String name, int offset) {
    this.name = name;
    this.offset = offset;
  }

  /** With its dialect, as in {@code tf.AddV2}. */
  public String name() {
    return name;
  }

  /** Where its name stands in the text. */
  public int offset() {
    return offset;
  }

  public List<Value> operands() {
    return operands;
  }

  public List<Value> results() {
    return results;
  }

  /** Its properties too. */
  public Map<String, Attribute> attributes() {
    return attributes;
  }

  public List<Region> regions() {
    return regions;
  }

  /** The name in its location; empty if it has none. */
  public String locationName() {
    return location.name();
  }

  /** The value of a string attribute; empty if there is none. */
  public String text(String key) {
    return attributes.get(key) instanceof Attribute.Text text ? text.bytes().text() : "";
  }

  /** The entries of a dictionary attribute; empty if there is none. */
  public Map<String, Attribute> dictionary(String key) {
    return attributes.get(key) instanceof Attribute.Dictionary found ? found.entries() : Map.of();
  }

  void addResults(List<Type> types) {
    for (Type type : types) {
      results.add(new Value(type, offset + results.size()));
    }
  }
}
