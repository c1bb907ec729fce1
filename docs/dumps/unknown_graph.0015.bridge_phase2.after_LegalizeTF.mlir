// -----// IR Dump After LegalizeTF (xla-legalize-tf) ('builtin.module' operation) //----- //
module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2129 : i32}} {
  func.func @main(%arg0: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "_arg0", outputs = "_retval0"}} {
    %0 = mhlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = shape.shape_of %arg0 : tensor<4x4xf32> -> tensor<2xindex>
    %2 = shape.shape_of %0 : tensor<f32> -> tensor<0xindex>
    %3 = shape.cstr_broadcastable %1, %2 : tensor<2xindex>, tensor<0xindex>
    %4 = shape.assuming %3 -> (tensor<4x4xf32>) {
      %5 = shape.shape_of %arg0 : tensor<4x4xf32> -> tensor<2xindex>
      %6 = shape.shape_of %0 : tensor<f32> -> tensor<0xindex>
      %7 = shape.broadcast %5, %6 : tensor<2xindex>, tensor<0xindex> -> tensor<2xindex>
      %8 = "mhlo.dynamic_broadcast_in_dim"(%arg0, %7) <{broadcast_dimensions = dense<[0, 1]> : tensor<2xi64>}> : (tensor<4x4xf32>, tensor<2xindex>) -> tensor<4x4xf32>
      %9 = "mhlo.dynamic_broadcast_in_dim"(%0, %7) <{broadcast_dimensions = dense<> : tensor<0xi64>}> : (tensor<f32>, tensor<2xindex>) -> tensor<4x4xf32>
      %10 = mhlo.maximum %8, %9 : tensor<4x4xf32>
      shape.assuming_yield %10 : tensor<4x4xf32>
    }
    return %4 : tensor<4x4xf32>
  }
}
