package dev.graphmill.io.checkpoint;

import java.util.Arrays;
import java.util.Comparator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.TensorSliceProto;

/** A box within a tensor: the part of a partitioned variable that one slice holds. */
@SuppressWarnings("ArrayRecordComponent") // never compared
record SliceBox(long[] start, long[] size) {
  private static final Pattern SPEC =
      Pattern.compile("(\\d{1,12} )+(-|\\d{1,12},\\d{1,12})(:(-|\\d{1,12},\\d{1,12}))*");

  /** Orders slices as their keys in the index are ordered. A whole axis counts as the length -1. */
  static final Comparator<TensorSliceProto> KEY_ORDER =
      Comparator.comparing(
          slice ->
              slice.getExtentList().stream()
                  .flatMapToLong(
                      extent ->
                          LongStream.of(
                              extent.getStart(), extent.hasLength() ? extent.getLength() : -1))
                  .toArray(),
          Arrays::compare);

  /** Null if it does not lie within a tensor of this shape. */
  static @Nullable SliceBox of(TensorSliceProto slice, long[] whole) {
    if (slice.getExtentCount() != whole.length) {
      return null;
    }
    SliceBox region = new SliceBox(new long[whole.length], whole.clone());
    for (int axis = 0; axis < whole.length; axis++) {
      TensorSliceProto.Extent extent = slice.getExtent(axis);
      if (extent.hasLength()) {
        region.start[axis] = extent.getStart();
        region.size[axis] = extent.getLength();
      }
      if (region.start[axis] < 0
          || region.size[axis] < 0
          || region.size[axis] > whole[axis] - region.start[axis]) {
        return null;
      }
    }
    return region;
  }

  /** From RestoreV2's notation, such as {@code 100 64 34,33:-}. Empty means the whole tensor. */
  static @Nullable SliceBox parse(String spec, long[] whole) {
    if (spec.isEmpty()) {
      return new SliceBox(new long[whole.length], whole);
    }
    String sizes = Arrays.stream(whole).mapToObj(size -> size + " ").collect(Collectors.joining());
    if (spec.length() > 1024
        || !SPEC.matcher(spec).matches()
        || spec.lastIndexOf(' ') != sizes.length() - 1
        || !spec.startsWith(sizes)) {
      return null;
    }
    TensorSliceProto.Builder slice = TensorSliceProto.newBuilder();
    for (String axis : spec.substring(sizes.length()).split(":", -1)) {
      TensorSliceProto.Extent.Builder extent = slice.addExtentBuilder();
      if (!axis.equals("-")) {
        extent
            .setStart(Long.parseLong(axis.split(",", 2)[0]))
            .setLength(Long.parseLong(axis.split(",", 2)[1]));
      }
    }
    return of(slice.build(), whole);
  }

  double elements() {
    return Arrays.stream(size).asDoubleStream().reduce(1, (a, b) -> a * b);
  }

  SliceBox overlap(SliceBox other) {
    SliceBox both = new SliceBox(new long[size.length], new long[size.length]);
    for (int axis = 0; axis < size.length; axis++) {
      both.start[axis] = Math.max(start[axis], other.start[axis]);
      both.size[axis] =
          Math.max(
              0,
              Math.min(start[axis] + size[axis], other.start[axis] + other.size[axis])
                  - both.start[axis]);
    }
    return both;
  }

  /** Copies this region's values between two that contain it, a row at a time. */
  void copy(SliceBox from, byte[] source, SliceBox to, byte[] target, int offset, int width) {
    long row = size.length == 0 ? 1 : size[size.length - 1];
    for (long done = 0; done < elements(); done += row) {
      System.arraycopy(
          source,
          (int) indexIn(from, done) * width,
          target,
          offset + (int) indexIn(to, done) * width,
          (int) row * width);
    }
  }

  private long indexIn(SliceBox outer, long own) {
    long index = 0;
    long stride = 1;
    long rest = own;
    for (int axis = size.length - 1; axis >= 0; axis--) {
      index += (start[axis] - outer.start[axis] + rest % size[axis]) * stride;
      rest /= size[axis];
      stride *= outer.size[axis];
    }
    return index;
  }
}
