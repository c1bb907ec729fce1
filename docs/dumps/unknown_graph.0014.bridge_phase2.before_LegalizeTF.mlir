// -----// IR Dump Before LegalizeTF (xla-legalize-tf) ('builtin.module' operation) //----- //
module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2129 : i32}} {
  func.func @main(%arg0: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "_arg0", outputs = "_retval0"}} {
    %0 = "tf.Relu"(%arg0) {device = ""} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    return %0 : tensor<4x4xf32>
  }
}
