package dev.graphmill.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

/** The op families that several passes share. A family that one pass needs stays in that pass. */
public final class Ops {
  /** A function's argument. Not a node in the file. */
  public static final OpSet ARGUMENT = OpSet.ofId(OpTable.ARGUMENT);

  /** An entry of a function's {@code ret}, with one data input. Not a node in the file. */
  public static final OpSet RESULT = OpSet.ofId(OpTable.RESULT);

  /** An entry of {@code control_ret}, with one control input. Not a node in the file. */
  public static final OpSet CONTROL_RESULT = OpSet.ofId(OpTable.CONTROL_RESULT);

  /** What a dangling input points at. Not a node in the file. */
  public static final OpSet MISSING = OpSet.ofId(OpTable.MISSING);

  public static final OpSet CONST = OpSet.of("Const");
  public static final OpSet NO_OP = OpSet.of("NoOp");
  public static final OpSet IDENTITY = OpSet.of("Identity");
  public static final OpSet ANY_IDENTITY = OpSet.of("Identity", "IdentityN");

  /** These hand their input on unchanged, and are there for gradients or for debugging. */
  public static final OpSet TRAINING_IDENTITY =
      OpSet.of(
          "StopGradient",
          "PreventGradient",
          "CheckNumerics",
          "CheckNumericsV2",
          "Print",
          "DebugIdentity",
          "DebugIdentityV2",
          "DebugIdentityV3",
          "DebugGradientIdentity");

  /** These give their input's shape, or a count of it. */
  public static final OpSet TELLS_SHAPE = OpSet.of("Shape", "ShapeN", "Size", "Rank");

  public static final OpSet FILLS_SHAPE = OpSet.of("ZerosLike", "OnesLike");

  /** Their result is the same whatever values their input holds. */
  public static final OpSet READS_ONLY_SHAPE = TELLS_SHAPE.union(FILLS_SHAPE);

  public static final OpSet PLACEHOLDER =
      OpSet.of("Placeholder", "PlaceholderV2", "PlaceholderWithDefault");

  /** A variable itself, of either kind; not a read of one. */
  public static final OpSet VARIABLE = OpSet.of("Variable", "VariableV2", "VarHandleOp");

  public static final OpSet SWITCH = OpSet.of("Switch", "RefSwitch", "_SwitchN");
  public static final OpSet MERGE = OpSet.of("Merge", "RefMerge", "_XlaMerge");
  public static final OpSet ENTER = OpSet.of("Enter", "RefEnter");
  public static final OpSet EXIT = OpSet.of("Exit", "RefExit");
  public static final OpSet NEXT_ITERATION = OpSet.of("NextIteration", "RefNextIteration");
  public static final OpSet LOOP_COND = OpSet.of("LoopCond");
  public static final OpSet V1_CONTROL_FLOW =
      OpSet.of("ControlTrigger").union(LOOP_COND, SWITCH, MERGE, ENTER, EXIT, NEXT_ITERATION);

  public static final OpSet PARTITIONED_CALL =
      OpSet.of("PartitionedCall", "StatefulPartitionedCall");
  public static final OpSet IF = OpSet.of("If", "StatelessIf");
  public static final OpSet CASE = OpSet.of("Case", "StatelessCase");
  public static final OpSet CONDITIONAL = IF.union(CASE);
  public static final OpSet WHILE = OpSet.of("While", "StatelessWhile");

  public static final OpSet FUSED_BATCH_NORM =
      OpSet.of("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3");

  /** Ops that overwrite an input's buffer, although the registry does not call them stateful. */
  public static final OpSet IN_PLACE =
      OpSet.of("InplaceAdd", "InplaceSub", "InplaceUpdate", "_ParallelConcatUpdate");

  /**
   * Ops whose outputs depend on their inputs and attributes alone, and that do nothing else. It is
   * a list because the registry's flag is not enough: {@code ReadFile}, {@code Unbatch} and {@code
   * FractionalMaxPool} are all "stateless" there.
   */
  public static final OpSet PURE =
      OpSet.of(new String(OpCatalogue.resource("pure-ops.txt"), UTF_8).strip().split("\\s+"));

  public static final OpSet TABLE_INITIALIZER =
      OpSet.of(
          "InitializeTable",
          "InitializeTableV2",
          "InitializeTableFromDataset",
          "InitializeTableFromTextFile",
          "InitializeTableFromTextFileV2",
          "LookupTableImport",
          "LookupTableImportV2");

  private Ops() {}
}
