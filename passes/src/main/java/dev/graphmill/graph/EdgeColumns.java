package dev.graphmill.graph;

import java.util.Arrays;

/**
 * The edges of one body, as compressed rows: a node's inputs lie side by side in one pool, data
 * inputs first. An edge is its position in the pool.
 *
 * <p>A row that outgrows its room moves to the end of the pool, and removing a control input moves
 * the row's last edge into the gap. So an edge is only good until the next edit of its consumer.
 *
 * <p>Consumers are found through doubly linked lists that run through the pool. They are built on
 * first use and kept up by every edit.
 */
final class EdgeColumns {
  private static final int NONE = Body.NONE;
  private static final int[] UNBUILT = {};

  int[] rowStart;
  int[] rowSize;
  int[] dataCount;
  int[] producers;
  int[] ports;
  int poolSize;

  private int rows;
  private boolean indexed;
  private int[] rowRoom = UNBUILT;
  private int[] firstUse = UNBUILT;
  private int[] useCount = UNBUILT;
  private int[] consumers = UNBUILT;
  private int[] nextUse = UNBUILT;
  private int[] previousUse = UNBUILT;

  EdgeColumns(int rows, int rowCapacity, int edges) {
    this.rows = rows;
    rowStart = new int[rowCapacity];
    rowSize = new int[rowCapacity];
    dataCount = new int[rowCapacity];
    producers = new int[edges];
    ports = new int[edges];
  }

  /** Adds an empty row, for a new node. */
  void addRow() {
    if (rows == rowStart.length) {
      int capacity = rows + rows / 2 + 8;
      rowStart = Arrays.copyOf(rowStart, capacity);
      rowSize = Arrays.copyOf(rowSize, capacity);
      dataCount = Arrays.copyOf(dataCount, capacity);
      if (indexed) {
        rowRoom = Arrays.copyOf(rowRoom, capacity);
        firstUse = Arrays.copyOf(firstUse, capacity);
        useCount = Arrays.copyOf(useCount, capacity);
      }
    }
    if (indexed) {
      firstUse[rows] = NONE;
    }
    rows++;
  }

  /** Gives a row that is still empty one edge, while the body is being linked. */
  void link(int node, int producer, int port) {
    reservePool(1);
    rowStart[node] = poolSize;
    rowSize[node] = 1;
    dataCount[node] = port == Body.CONTROL ? 0 : 1;
    producers[poolSize] = producer;
    ports[poolSize++] = port;
  }

  int firstUse(int node) {
    index();
    return firstUse[node];
  }

  int useCount(int node) {
    index();
    return useCount[node];
  }

  int nextUse(int edge) {
    return nextUse[edge];
  }

  int consumer(int edge) {
    return consumers[edge];
  }

  void set(int edge, int producer, int port) {
    index();
    int consumer = consumers[edge];
    detach(edge);
    attach(edge, consumer, producer, port);
  }

  /** Appends an input. Data inputs must all be appended before the first control input. */
  void append(int node, int producer, int port) {
    index();
    if (rowSize[node] == rowRoom[node]) {
      moveRow(node, 2 * rowSize[node] + 2);
    }
    attach(rowStart[node] + rowSize[node]++, node, producer, port);
    if (port != Body.CONTROL) {
      dataCount[node]++;
    }
  }

  void removeControl(int edge) {
    index();
    int node = consumers[edge];
    int last = rowStart[node] + --rowSize[node];
    detach(edge);
    if (edge != last) {
      detach(last);
      attach(edge, node, producers[last], Body.CONTROL);
    }
  }

  void clear(int node) {
    index();
    for (int slot = 0; slot < rowSize[node]; slot++) {
      detach(rowStart[node] + slot);
    }
    rowSize[node] = 0;
    dataCount[node] = 0;
  }

  private void moveRow(int node, int room) {
    reservePool(room);
    for (int slot = 0; slot < rowSize[node]; slot++) {
      int edge = rowStart[node] + slot;
      detach(edge);
      attach(poolSize + slot, node, producers[edge], ports[edge]);
    }
    rowStart[node] = poolSize;
    rowRoom[node] = room;
    poolSize += room;
  }

  private void reservePool(int more) {
    if (poolSize + more > producers.length) {
      int capacity = poolSize + poolSize / 2 + more + 8;
      producers = Arrays.copyOf(producers, capacity);
      ports = Arrays.copyOf(ports, capacity);
      if (indexed) {
        consumers = Arrays.copyOf(consumers, capacity);
        nextUse = Arrays.copyOf(nextUse, capacity);
        previousUse = Arrays.copyOf(previousUse, capacity);
      }
    }
  }

  private void attach(int edge, int consumer, int producer, int port) {
    producers[edge] = producer;
    ports[edge] = port;
    consumers[edge] = consumer;
    int next = firstUse[producer];
    nextUse[edge] = next;
    previousUse[edge] = NONE;
    if (next != NONE) {
      previousUse[next] = edge;
    }
    firstUse[producer] = edge;
    useCount[producer]++;
  }

  private void detach(int edge) {
    int previous = previousUse[edge];
    int next = nextUse[edge];
    if (previous == NONE) {
      firstUse[producers[edge]] = next;
    } else {
      nextUse[previous] = next;
    }
    if (next != NONE) {
      previousUse[next] = previous;
    }
    useCount[producers[edge]]--;
  }

  private void index() {
    if (!indexed) {
      buildIndex();
    }
  }

  private void buildIndex() {
    indexed = true;
    rowRoom = rowSize.clone();
    firstUse = new int[rowStart.length];
    Arrays.fill(firstUse, NONE);
    useCount = new int[rowStart.length];
    consumers = new int[producers.length];
    nextUse = new int[producers.length];
    previousUse = new int[producers.length];
    // Backwards, so that each list starts out in file order.
    for (int node = rows - 1; node >= 0; node--) {
      for (int edge = rowStart[node] + rowSize[node] - 1; edge >= rowStart[node]; edge--) {
        attach(edge, node, producers[edge], ports[edge]);
      }
    }
  }
}
