package dev.graphmill.tensor;

/** Reductions over axes. */
public enum ReduceOp {
  SUM,
  PROD,
  MIN,
  MAX,
  MEAN,
  ALL,
  ANY
}
