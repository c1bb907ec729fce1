package dev.graphmill.io.mlir;

import static dev.graphmill.io.mlir.UnreadableBytecode.require;

import dev.graphmill.limits.Limits;
import dev.graphmill.wire.Span;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Which ops a StableHLO program has and what its custom calls call, read from MLIR bytecode. */
public final class StableHloModule {
  // The bits that say which parts an operation has.
  private static final int ATTRIBUTES = 1;
  private static final int RESULTS = 1 << 1;
  private static final int OPERANDS = 1 << 2;
  private static final int SUCCESSORS = 1 << 3;
  private static final int REGIONS = 1 << 4;
  private static final int USE_ORDERS = 1 << 5;
  private static final int PROPERTIES = 1 << 6;

  private static final long ABSENT = -1;

  /** Properties are in alphabetical order: api_version, backend_config, call_target_name. */
  private static final int PROPERTIES_BEFORE_TARGET = 2;

  private final BytecodeTables tables;
  private final SortedSet<String> ops = new TreeSet<>();
  private final SortedSet<String> customCalls = new TreeSet<>();

  /** Calls can share one dictionary, which is then searched once. */
  private final Set<Long> dictionariesWithTarget = new HashSet<>();

  private final Set<Long> searchedDictionaries = new HashSet<>();

  private StableHloModule(BytecodeTables tables) {
    this.tables = tables;
  }

  public static StableHloModule read(Span bytecode) throws UnreadableBytecode {
    StableHloModule module = new StableHloModule(new BytecodeTables(bytecode));
    BytecodeCursor code = module.tables.code();
    module.readBlock(code, 0);
    require(!code.hasMore(), "bytes follow its last op");
    return module;
  }

  /** With their dialect, such as {@code vhlo.add_v1}. */
  public Set<String> ops() {
    return Collections.unmodifiableSet(ops);
  }

  /** The names of the functions outside the program that it calls. */
  public Set<String> customCalls() {
    return Collections.unmodifiableSet(customCalls);
  }

  private void readBlock(BytecodeCursor code, int depth) throws UnreadableBytecode {
    long header = code.number();
    if ((header & 1) != 0) {
      skipArguments(code);
    }
    for (int left = code.fitting(header >>> 1); left > 0; left--) {
      readOperation(code, depth);
    }
  }

  private void skipArguments(BytecodeCursor code) throws UnreadableBytecode {
    int arguments = code.count();
    for (int left = arguments; left > 0; left--) {
      long type = code.number();
      boolean located = tables.version < BytecodeTables.OPTIONAL_LOCATIONS || (type & 1) != 0;
      code.skipNumbers(located ? 1 : 0);
    }
    if (tables.version >= BytecodeTables.USE_LIST_ORDERS && code.nextByte() != 0) {
      skipUseOrders(code, arguments);
    }
  }

  private void readOperation(BytecodeCursor code, int depth) throws UnreadableBytecode {
    BytecodeTables.OpName name = tables.opName(code.number());
    ops.add(name.text());
    int parts = code.nextByte();
    code.skipNumbers(1); // its location
    long dictionary = (parts & ATTRIBUTES) == 0 ? ABSENT : code.number();
    long properties = (parts & PROPERTIES) == 0 ? ABSENT : code.number();
    if (name.text().contains("custom_call")) {
      readTarget(name, dictionary, properties);
    }
    int results = (parts & RESULTS) == 0 ? 0 : code.count();
    code.skipNumbers(results);
    code.skipNumbers((parts & OPERANDS) == 0 ? 0 : code.count());
    code.skipNumbers((parts & SUCCESSORS) == 0 ? 0 : code.count());
    if (tables.version >= BytecodeTables.USE_LIST_ORDERS && (parts & USE_ORDERS) != 0) {
      skipUseOrders(code, results);
    }
    if ((parts & REGIONS) != 0) {
      readRegions(code, depth + 1);
    }
  }

  /** A call may name its target in both places. Both count, whichever a runtime would heed. */
  private void readTarget(BytecodeTables.OpName name, long dictionary, long properties)
      throws UnreadableBytecode {
    if (dictionary != ABSENT && searchedDictionaries.add(dictionary)) {
      for (long target : tables.lookUp(dictionary, "call_target_name")) {
        customCalls.add(tables.nameIn(target));
        dictionariesWithTarget.add(dictionary);
      }
    }
    if (properties == ABSENT) {
      require(dictionariesWithTarget.contains(dictionary), "a custom call has no target");
      return;
    }
    require(
        name.knownToWriter() && name.text().equals("vhlo.custom_call_v1"),
        "a custom call has a form that is not known");
    BytecodeCursor values = tables.properties(properties);
    values.skipNumbers(PROPERTIES_BEFORE_TARGET);
    customCalls.add(tables.nameIn(values.number()));
  }

  private void readRegions(BytecodeCursor code, int depth) throws UnreadableBytecode {
    require(depth <= Limits.NESTING, "it is nested too deeply");
    long header = code.number();
    boolean ownSection =
        (header & 1) != 0 && header > 1 && tables.version >= BytecodeTables.NESTED_SECTIONS;
    BytecodeCursor regions = ownSection ? code.section().content() : code;
    for (int left = regions.fitting(header >>> 1); left > 0; left--) {
      int blocks = regions.count();
      regions.skipNumbers(blocks == 0 ? 0 : 1); // how many values they define
      for (int block = 0; block < blocks; block++) {
        readBlock(regions, depth);
      }
    }
    require(!ownSection || !regions.hasMore(), "bytes follow the last op of a region");
  }

  private static void skipUseOrders(BytecodeCursor code, int values) throws UnreadableBytecode {
    for (int left = values > 1 ? code.count() : 1; left > 0; left--) {
      code.skipNumbers(values > 1 ? 1 : 0); // which of the values
      code.skipNumbers(code.fitting(code.number() >>> 1));
    }
  }
}
