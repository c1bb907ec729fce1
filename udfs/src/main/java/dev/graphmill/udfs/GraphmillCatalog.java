package dev.graphmill.udfs;

import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Graphmill's SQL functions. Register them with {@code
 * spark.sql.catalog.graphmill=dev.graphmill.udfs.GraphmillCatalog}.
 */
public final class GraphmillCatalog implements FunctionCatalog {
  private static final String[] NO_NAMESPACE = {};

  private String name = "graphmill";

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    this.name = name;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Identifier[] listFunctions(String[] namespace) {
    return all()
        .map(function -> Identifier.of(NO_NAMESPACE, function.name()))
        .toArray(Identifier[]::new);
  }

  @Override
  public UnboundFunction loadFunction(Identifier identifier) throws NoSuchFunctionException {
    return all()
        .filter(
            function ->
                identifier.namespace().length == 0
                    && function.name().equalsIgnoreCase(identifier.name()))
        .findFirst()
        .orElseThrow(() -> new NoSuchFunctionException(identifier));
  }

  private static Stream<SqlFunction> all() {
    return Stream.of(ModelFunction.values())
        .flatMap(
            function ->
                Stream.of(new SqlFunction(function, false), new SqlFunction(function, true)));
  }
}
