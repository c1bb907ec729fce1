// -----// IR Dump After Canonicalizer (canonicalize) ('func.func' operation: @main) //----- //
module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2129 : i32}} {
  func.func @main(%arg0: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "_arg0", outputs = "_retval0"}} {
    %0 = mhlo.constant dense<0.000000e+00> : tensor<4x4xf32>
    %1 = mhlo.maximum %arg0, %0 : tensor<4x4xf32>
    return %1 : tensor<4x4xf32>
  }
}
