package dev.graphmill.tables;

import dev.graphmill.options.Option;
import dev.graphmill.schemas.GraphException;
import dev.graphmill.schemas.Table;
import java.util.List;

/** A function from a graph to rows. One instance serves all graphs and threads. */
public interface Analysis {
  /** The tables that it declares and fills. It runs when any of them is asked for. */
  List<Table<?>> tables();

  default List<Option<?>> options() {
    return List.of();
  }

  /** Must not edit the subject's graph. A {@link GraphException} becomes an {@code errors} row. */
  void run(Subject subject, Rows rows);

  /** Most tables are about graphs, and have no rows for a model that has none. */
  default void run(LayeredSubject subject, Rows rows) {}
}
