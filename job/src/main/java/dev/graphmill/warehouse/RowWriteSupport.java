package dev.graphmill.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.graphmill.schemas.Column;
import dev.graphmill.schemas.ColumnType;
import dev.graphmill.schemas.Table;
import dev.graphmill.storage.Secrets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/** Writes a table's rows as Parquet records. No text keeps the login or token of a URI. */
final class RowWriteSupport<R extends Record> extends WriteSupport<R> {
  private static final long ROW_GROUP_BYTES = 32L << 20;

  /** Each table of each task sets aside a buffer of this size, and most get few rows. */
  private static final int PAGE_BYTES = 128 << 10;

  /** These are made without logins, and must stay exact to find their files by. */
  private static final Set<String> FILE_NAMES = Set.of("path", "relative_path", "source");

  private final Table<R> table;
  private final List<Column<R>> columns;
  private @Nullable RecordConsumer records;

  /** Each column's last text and its bytes, since the rows of a graph all repeat its path. */
  private final @Nullable Object[] lastText;

  private final Binary[] lastBytes;

  private RowWriteSupport(Table<R> table) {
    this.table = table;
    this.columns = List.copyOf(table.columns());
    this.lastText = new Object[columns.size()];
    this.lastBytes = new Binary[columns.size()];
  }

  static <R extends Record> ParquetWriter<R> open(Table<R> table, OutputFile file)
      throws IOException {
    Builder<R> builder =
        new Builder<>(table, file)
            .withConf(new PlainParquetConfiguration())
            .withRowGroupSize(ROW_GROUP_BYTES)
            .withPageSize(PAGE_BYTES)
            .withCompressionCodec(CompressionCodecName.SNAPPY)
            .withSizeStatisticsEnabled(false)
            // Files are packed into tasks by size, so a page's min and max path would filter
            // nothing.
            .withStatisticsEnabled("path", false);
    for (Column<?> column : table.columns()) {
      if (column.type() == ColumnType.BINARY) {
        // Model bytes gain nothing from compression, dictionaries or statistics, and one row can
        // fill a page.
        builder
            .withCompressionCodec(CompressionCodecName.UNCOMPRESSED)
            .withDictionaryEncoding(column.name(), false)
            .withStatisticsEnabled(column.name(), false)
            .withMinRowCountForPageSizeCheck(1)
            .withMaxRowCountForPageSizeCheck(1);
      }
    }
    return builder.build();
  }

  private static Type parquetType(Column<?> column) {
    Type.Repetition repetition =
        column.nullable() ? Type.Repetition.OPTIONAL : Type.Repetition.REQUIRED;
    PrimitiveTypeName physical =
        switch (column.type()) {
          case STRING, BINARY -> PrimitiveTypeName.BINARY;
          case INT -> PrimitiveTypeName.INT32;
          case LONG, TIMESTAMP -> PrimitiveTypeName.INT64;
          case DOUBLE -> PrimitiveTypeName.DOUBLE;
          case BOOLEAN -> PrimitiveTypeName.BOOLEAN;
        };
    var type = Types.primitive(physical, repetition);
    if (column.type() == ColumnType.STRING) {
      type = type.as(LogicalTypeAnnotation.stringType());
    } else if (column.type() == ColumnType.TIMESTAMP) {
      type =
          type.as(LogicalTypeAnnotation.timestampType(true, LogicalTypeAnnotation.TimeUnit.MILLIS));
    }
    return type.named(column.name());
  }

  @Override
  public WriteContext init(ParquetConfiguration unused) {
    List<Type> fields = table.columns().stream().map(RowWriteSupport::parquetType).toList();
    return new WriteContext(new MessageType(table.name(), fields), Map.of());
  }

  @Override
  @SuppressWarnings("deprecation") // Abstract, so it must be here.
  public WriteContext init(Configuration unused) {
    return init(new PlainParquetConfiguration());
  }

  @Override
  public void prepareForWrite(RecordConsumer records) {
    this.records = records;
  }

  @Override
  public void write(R row) {
    RecordConsumer out = requireNonNull(records);
    out.startMessage();
    for (int index = 0; index < columns.size(); index++) {
      Column<R> column = columns.get(index);
      Object value = column.valueIn(row);
      if (value == null) {
        continue;
      }
      out.startField(column.name(), index);
      switch (column.type()) {
        case STRING -> out.addBinary(text(index, value));
        case INT -> out.addInteger((Integer) value);
        case LONG -> out.addLong((Long) value);
        case TIMESTAMP -> out.addLong(((Instant) value).toEpochMilli());
        case DOUBLE -> out.addDouble((Double) value);
        case BOOLEAN -> out.addBoolean((Boolean) value);
        case BINARY -> out.addBinary(Binary.fromReusedByteBuffer((ByteBuffer) value));
      }
      out.endField(column.name(), index);
    }
    out.endMessage();
  }

  private Binary text(int index, Object value) {
    if (!value.equals(lastText[index])) {
      lastText[index] = value;
      String text = (String) value;
      boolean names = FILE_NAMES.contains(columns.get(index).name());
      lastBytes[index] =
          Binary.fromConstantByteArray((names ? text : Secrets.remove(text)).getBytes(UTF_8));
    }
    return lastBytes[index];
  }

  private static final class Builder<R extends Record>
      extends ParquetWriter.Builder<R, Builder<R>> {
    private final Table<R> table;

    Builder(Table<R> table, OutputFile file) {
      super(file);
      this.table = table;
    }

    @Override
    protected Builder<R> self() {
      return this;
    }

    @Override
    protected WriteSupport<R> getWriteSupport(ParquetConfiguration unused) {
      return new RowWriteSupport<>(table);
    }

    @Override
    @SuppressWarnings("deprecation") // Abstract, so it must be here.
    protected WriteSupport<R> getWriteSupport(Configuration unused) {
      return new RowWriteSupport<>(table);
    }
  }
}
