package dev.graphmill.udfs;

import dev.graphmill.schemas.Column;
import dev.graphmill.schemas.ColumnType;
import dev.graphmill.schemas.Table;
import java.nio.ByteBuffer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** The Spark form of the tables that {@code schemas} declares. */
public final class SparkSchemas {
  private SparkSchemas() {}

  public static StructType of(Table table) {
    StructType schema = new StructType();
    for (Column column : table.columns()) {
      schema = schema.add(column.name(), type(column.type()), column.nullable(), column.doc());
    }
    return schema;
  }

  private static DataType type(ColumnType type) {
    return switch (type) {
      case STRING -> DataTypes.StringType;
      case INT -> DataTypes.IntegerType;
      case LONG -> DataTypes.LongType;
      case DOUBLE -> DataTypes.DoubleType;
      case BOOLEAN -> DataTypes.BooleanType;
      case TIMESTAMP -> DataTypes.TimestampType;
      case BINARY -> DataTypes.BinaryType;
    };
  }

  /** The chosen columns of a row, as Spark holds them. */
  static InternalRow toSpark(Table table, @Nullable Object[] row, int[] columns) {
    @Nullable Object[] values = new Object[columns.length];
    for (int index = 0; index < columns.length; index++) {
      Object value = row[columns[index]];
      values[index] =
          value == null ? null : toSpark(table.columns().get(columns[index]).type(), value);
    }
    return new GenericInternalRow(values);
  }

  private static Object toSpark(ColumnType type, Object value) {
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return bytes;
    }
    if (value instanceof String text) {
      return UTF8String.fromString(text);
    }
    return type == ColumnType.TIMESTAMP ? Long.valueOf((Long) value * 1000) : value;
  }
}
