package dev.graphmill.io.mlir;

import static dev.graphmill.io.mlir.UnreadableBytecode.require;

import dev.graphmill.wire.Span;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The lists of an MLIR bytecode file, which its operations refer to by index. */
final class BytecodeTables {
  // The versions of the format in which something changed.
  private static final int DIALECT_VERSIONS = 1;
  static final int NESTED_SECTIONS = 2;
  static final int USE_LIST_ORDERS = 3;
  static final int OPTIONAL_LOCATIONS = 4;
  private static final int PROPERTIES = 5;
  private static final int NEWEST = 6;

  private static final int STRING_SECTION = 0;
  private static final int DIALECT_SECTION = 1;
  private static final int ATTRIBUTE_SECTION = 2;
  private static final int ATTRIBUTE_SIZE_SECTION = 3;
  private static final int CODE_SECTION = 4;
  private static final int PROPERTY_SECTION = 8;

  private static final int[] MAGIC = {'M', 'L', 0xEF, 'R'};
  private static final int DICTIONARY_KIND = 1;
  private static final Map<String, Long> STRING_KIND_BY_DIALECT =
      Map.of("builtin", 2L, "vhlo", 14L);
  private static final int LONGEST_NAME = 256;

  /** No exporter comes near this. It bounds the memory that a small file can ask for. */
  private static final int MOST_ENTRIES = 1 << 22;

  /** The properties of an op that its writer did not know are laid out in another way. */
  record OpName(String text, boolean knownToWriter) {}

  private record Attribute(String dialect, boolean binary, BytecodeCursor bytes) {}

  final long version;
  private final Map<Integer, BytecodeCursor> sections = new HashMap<>();
  private final List<Span> strings = new ArrayList<>();
  private final List<String> dialects = new ArrayList<>();
  private final List<OpName> opNames = new ArrayList<>();
  private final List<Attribute> attributes = new ArrayList<>();
  private final List<BytecodeCursor> properties = new ArrayList<>();

  BytecodeTables(Span bytes) throws UnreadableBytecode {
    BytecodeCursor file = new BytecodeCursor(bytes);
    for (int expected : MAGIC) {
      require(file.hasMore() && file.nextByte() == expected, "it is not MLIR bytecode");
    }
    version = file.number();
    require(version >= 0 && version <= NEWEST, "its bytecode version is too new");
    int producerLetter;
    do {
      producerLetter = file.nextByte();
    } while (producerLetter != 0);
    while (file.hasMore()) {
      BytecodeCursor.Section section = file.section();
      require(sections.put(section.id(), section.content()) == null, "a section comes twice");
    }
    readStrings(section(STRING_SECTION));
    readOpNames(section(DIALECT_SECTION));
    readAttributes(section(ATTRIBUTE_SIZE_SECTION), section(ATTRIBUTE_SECTION));
    if (sections.containsKey(PROPERTY_SECTION)) {
      readProperties(section(PROPERTY_SECTION));
    }
  }

  BytecodeCursor code() throws UnreadableBytecode {
    return section(CODE_SECTION);
  }

  OpName opName(long index) throws UnreadableBytecode {
    return at(opNames, index);
  }

  BytecodeCursor properties(long index) throws UnreadableBytecode {
    return at(properties, index).copy();
  }

  /** The text of a string attribute that is short enough to be a name. */
  String nameIn(long attribute) throws UnreadableBytecode {
    Attribute found = at(attributes, attribute);
    BytecodeCursor bytes = found.bytes().copy();
    require(
        found.binary()
            && Long.valueOf(bytes.number()).equals(STRING_KIND_BY_DIALECT.get(found.dialect())),
        "a name is no plain string");
    return name(bytes.number());
  }

  /** The attributes that a dictionary attribute holds under this key. */
  List<Long> lookUp(long dictionary, String key) throws UnreadableBytecode {
    Attribute found = at(attributes, dictionary);
    BytecodeCursor bytes = found.bytes().copy();
    require(
        found.binary() && found.dialect().equals("builtin") && bytes.number() == DICTIONARY_KIND,
        "an op's attributes are no dictionary");
    List<Long> values = new ArrayList<>();
    for (int left = bytes.count(); left > 0; left--) {
      boolean matches = nameIn(bytes.number()).equals(key);
      long value = bytes.number();
      if (matches) {
        values.add(value);
      }
    }
    return values;
  }

  private BytecodeCursor section(int id) throws UnreadableBytecode {
    BytecodeCursor content = sections.get(id);
    if (content == null) {
      throw new UnreadableBytecode("a section is missing");
    }
    return content.copy();
  }

  /** The lengths come first, from the last string to the first. */
  private void readStrings(BytecodeCursor section) throws UnreadableBytecode {
    int[] lengths = new int[bounded(section.count())];
    for (int index = lengths.length - 1; index >= 0; index--) {
      lengths[index] = section.count();
    }
    for (int length : lengths) {
      strings.add(section.take(length).asString());
    }
    // MLIR counts from the end of the section, so with bytes to spare it would see other strings.
    require(!section.hasMore(), "its strings do not fill their section");
  }

  private void readOpNames(BytecodeCursor section) throws UnreadableBytecode {
    for (int left = bounded(section.count()); left > 0; left--) {
      long entry = section.number();
      boolean flagged = version >= DIALECT_VERSIONS;
      dialects.add(name(flagged ? entry >>> 1 : entry));
      if (flagged && (entry & 1) != 0) {
        section.section(); // the dialect's version
      }
    }
    section.skipNumbers(version >= OPTIONAL_LOCATIONS ? 1 : 0); // how many names there are
    while (section.hasMore()) {
      String dialect = at(dialects, section.number());
      for (int left = section.count(); left > 0; left--) {
        long entry = section.number();
        String name = name(version >= PROPERTIES ? entry >>> 1 : entry);
        opNames.add(new OpName(dialect + "." + name, version >= PROPERTIES && (entry & 1) != 0));
        require(opNames.size() <= Short.MAX_VALUE, "it names too many ops");
      }
    }
  }

  private void readAttributes(BytecodeCursor sizes, BytecodeCursor content)
      throws UnreadableBytecode {
    int count = bounded(sizes.count());
    sizes.skipNumbers(1); // how many types follow the attributes
    while (attributes.size() < count) {
      String dialect = at(dialects, sizes.number());
      long inGroup = sizes.count();
      require(inGroup <= count - attributes.size(), "it has more attributes than it says");
      for (long left = inGroup; left > 0; left--) {
        long entry = sizes.number();
        attributes.add(new Attribute(dialect, (entry & 1) != 0, content.take(entry >>> 1)));
      }
    }
  }

  private void readProperties(BytecodeCursor section) throws UnreadableBytecode {
    for (int left = section.hasMore() ? bounded(section.count()) : 0; left > 0; left--) {
      properties.add(section.take(section.number()));
    }
  }

  private String name(long string) throws UnreadableBytecode {
    Span text = at(strings, string);
    require(text.length() <= LONGEST_NAME, "a name is too long");
    return text.text();
  }

  private static int bounded(int count) throws UnreadableBytecode {
    require(count <= MOST_ENTRIES, "one of its lists is too long");
    return count;
  }

  private static <T> T at(List<T> list, long index) throws UnreadableBytecode {
    require(index >= 0 && index < list.size(), "an index leads nowhere");
    return list.get((int) index);
  }
}
