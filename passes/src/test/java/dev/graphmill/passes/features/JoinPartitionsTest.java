package dev.graphmill.passes.features;

import static dev.graphmill.testing.PassAssert.assertPasses;

import dev.graphmill.testing.PassAssert;
import org.junit.jupiter.api.Test;

class JoinPartitionsTest {
  private static final String IN_TURN =
      "p = FloorMod(ids, int64[]{2}); row = FloorDiv(ids, int64[]{2})";
  private static final String IN_BLOCKS =
      """
      long = FloorDiv(ids, int64[]{3}); rest = Sub(ids, int64[]{1}); short = FloorDiv(rest, int64[]{2}); p = Maximum(long, short)
      early = Less(p, int64[]{1}); a = FloorMod(ids, int64[]{3}); b = FloorMod(rest, int64[]{2}); row = Select(early, a, b)""";

  private static String lookup(String strategy) {
    return """
        x = Placeholder(dtype=int32, shape=[?]); ids = Cast(x, DstT=int64); %s; part = Cast(p, DstT=int32)
        n = Size(ids); all = Range(0, n, 1); at = DynamicPartition(all, part, num_partitions=2); d = DynamicPartition(row, part, num_partitions=2)
        g0 = GatherV2(float[3,2], d, 0); g1 = GatherV2(float[2,2], d:1, 0); y = ParallelDynamicStitch(at, at:1, g0, g1, N=2)"""
        .formatted(strategy);
  }

  private static PassAssert on(String graph) {
    return assertPasses("join-partitions,prune-dead-nodes")
        .on(graph)
        .feeding("x", "[4,0,1,2,3,1]")
        .fetching("y");
  }

  @Test
  void bothStrategiesBecomeOneGather() {
    on(lookup(IN_TURN)).leaves("GatherV2=1, DynamicPartition=0");
    on(lookup(IN_BLOCKS)).leaves("GatherV2=1, DynamicPartition=0");
    on(lookup(IN_BLOCKS)).feeding("x", "int32[0]").leaves("GatherV2=1");
  }

  @Test
  void partsOfOtherSizesStay() {
    on(lookup(IN_TURN).replace("float[2,2]", "float[4,2]")).changesNothing();
  }

  @Test
  void otherArithmeticStays() {
    on(lookup(IN_BLOCKS.replace("Less(p, int64[]{1})", "Less(p, int64[]{2})"))).changesNothing();
  }

  @Test
  void idsThatTheOriginalWouldWrapStay() {
    on(lookup(IN_BLOCKS)
            .replace("ids = Cast(x, DstT=int64)", "wide = Cast(x, DstT=int64); ids = Abs(wide)"))
        .declines("ids-may-overflow");
  }

  @Test
  void partWhoseRowsAreAlsoReadIsNotStoredTwice() {
    on(lookup(IN_TURN) + "; more = Neg(g0)").fetching("y", "more").declines("weights-shared");
    on(lookup(IN_TURN)).fetching("y", "g1").declines("weights-shared");
  }

  @Test
  void tableOfStringsIsJoined() {
    on(lookup(IN_TURN)
            .replace("float[3,2]", "string[3]{\"a\",\"b\",\"c\"}")
            .replace("float[2,2]", "string[2]{\"d\",\"e\"}"))
        .leaves("GatherV2=1");
  }
}
