package dev.graphmill.io.mlir.reader;

import java.util.List;

/**
 * Modules that between them use all the syntax. The tests say what they mean, and the fuzzer
 * damages them.
 */
final class Samples {
  /** Counts from x to 10. The constants have nothing but their islands to put them in the loop. */
  static final String LOOP =
      """
      module attributes {tf.versions = {bad_consumers = [], min_consumer = 12 : i32, producer = 1994 : i32}} {
        func.func @main(%x: I) -> I attributes {tf.entry_function = {inputs = "x", outputs = "y:0"}} {
          %y = tf_executor.graph {
            %back, %token, %c0 = tf_executor.NextIteration.Source : I {T = i32} loc(#back)
            %in, %c1 = tf_executor.Enter %x frame "a/loop" parallel_iterations 4 : (I) -> (I, !tf_executor.control)
            %now:3 = tf_executor.Merge %in, %back : I {N = 2 : i64}
            %more, %c2 = tf_executor.island {
              %ten = "tf.Const"() <{value = dense<10> : I}> : () -> I
              %less = "tf.Less"(%now#0, %ten) : (I, I) -> B
              tf_executor.yield %less : B
            }
            %go:2 = tf_executor.LoopCond %more : B
            %done, %again, %c3 = tf_executor.Switch %now#0, %go#0 : I
            %next:2 = tf_executor.island {
              %kept = "tf.Identity"(%again) : (I) -> I
              %one = "tf.Const"() {value = dense<1> : I} : () -> I
              %sum = "tf.AddV2"(%kept, %one) : (I, I) -> I
              tf_executor.yield %sum : I
            }
            tf_executor.NextIteration.Sink[%token] %next#0 : I {T = i32}
            %out:2 = tf_executor.Exit %done : I
            tf_executor.fetch %out#0 : I
          }
          return %y : I
        }
      }
      #type = loc("NextIteration:")
      #name = loc("loop/back@main"("model.py":3:1))
      #stack = loc(callsite(#name at "caller"("model.py":9:2 to :30)))
      #back = loc(fused<"note">[#type, unknown, #stack])
      """;

  /** Gives 1, x or -x, by the index. */
  static final String BRANCHES =
      """
      func @main(%x: F, %i: I) -> F attributes {tf.entry_function = {inputs = "x, i", outputs = "y"}} {
        %y = tf_executor.graph {
          %side:4 = tf_executor._SwitchN %x, %i of 3 : F
          %one:2 = tf_executor.island {
            %pivot = "tf.Identity"(%side#0) {T = "tfdtype$DT_FLOAT"} : (F) -> F
            %c = constant dense<1.0> : F
            tf_executor.yield %c : F
          }
          %taken, %same = tf_executor.island { tf_executor.yield %side#1 : F }
          %x1:2 = tf_executor.island(%same) { tf_executor.yield %x : F }
          %neg:2 = tf_executor.island wraps "tf.Neg"(%side#2) : (F) -> F
          %any = tf_executor.ControlTrigger %neg#1, %one#1
          %y:3 = "tf_executor.Merge"(%one#0, %x1#0, %neg#0) : (F, F, F) -> (F, I, !tf_executor.control)
          tf_executor.fetch %y#0 : F
        }
        return %y : F
      }
      """;

  /** Adds x to a variable three times, and returns it as it was before and after. */
  static final String STATE =
      """
      !handle = R
      #zero = dense<0.0> : F
      func.func @main(%x: F) -> (F, F) attributes {tf.entry_function = {inputs = "x", outputs = "before,after"}} {
        %v = "tf.VarHandleOp"() <{container = "", shared_name = "v"}> : () -> !handle
        %zero = arith.constant #zero
        "tf.AssignVariableOp"(%v, %zero) : (R, F) -> ()
        %before = "tf.ReadVariableOp"(%v) : (R) -> F
        %start = arith.constant dense<0> : I
        %end = arith.constant dense<3> : I
        %n = "tf.WhileRegion"(%start) <{is_stateless = false, shape_invariant}> ({
        ^bb0(%i: I):
          %more = "tf.Less"(%i, %end) : (I, I) -> B
          "tf.Yield"(%more, %i) : (B, I) -> ()
        }, {
        ^bb0(%i: I loc(unknown)):
          %yes = arith.constant true
          "tf.IfRegion"(%yes) ({
            func.call @add(%v, %x) : (R, F) -> ()
            "tf.Yield"() : () -> ()
          }, {
            "tf.Yield"() : () -> ()
          }) {is_stateless = false} : (i1) -> ()
          %next = "tf.CaseRegion"(%i) ({
            %one = arith.constant dense<1> : I
            "tf.Yield"(%one) : (I) -> ()
          }, {
            %sum = "tf.LegacyCall"(%i) {f = @step} : (I) -> I
            "tf.Yield"(%sum) : (I) -> ()
          }) {is_stateless = true} : (I) -> I
          "tf.Yield"(%next) : (I) -> ()
        }) : (I) -> I
        %after = "tf.ReadVariableOp"(%v) : (R) -> F
        return %before, %after : F, F
      }
      func.func private @add(%v: R {tf._user_specified_name = "v"}, %x: F) {
        "tf.AssignAddVariableOp"(%v, %x) : (R, F) -> ()
        return
      }
      "func.func"() <{function_type = (I) -> I, sym_name = "step", sym_visibility = "private"}> ({
      ^bb0(%i: I):
        %one = "arith.constant"() <{value = dense_resource<one> : I}> : () -> I
        %sum = "tf.AddV2"(%i, %one) : (I, I) -> I
        "func.return"(%sum) : (I) -> ()
      }) : () -> ()
      {-# dialect_resources: { builtin: { one: "0x0400000001000000" } } #-}
      """;

  static final String DEVICES =
      """
      func.func @main(%v: R, %x: F) -> F attributes {tf.entry_function = {inputs = "v,x", outputs = "y"}} {
        "tf.AssignVariableOp"(%v, %x) : (R, F) -> () loc("first")
        "tf_device.parallel_execute"() ({
          "tf_device.launch"() <{device = "/device:CPU:0"}> ({
            "tf.AssignAddVariableOp"(%v, %x) : (R, F) -> () loc("left")
            "tf.AssignAddVariableOp"(%v, %x) {device = "/device:CPU:1"} : (R, F) -> () loc("own")
            tf_device.return
          }) : () -> ()
          tf_device.return
        }, {
          "tf.AssignSubVariableOp"(%v, %x) : (R, F) -> () loc("right")
          tf_device.return
        }) : () -> ()
        %y = "tf_device.cluster"() ({
          %read = "tf.ReadVariableOp"(%v) : (R) -> F
          tf_device.return %read : F
        }) {device = "/device:TPU:0"} : () -> F
        return %y : F
      }
      """;

  static final String OTHER_DIALECTS =
      """
      #map = affine_map<(d0) -> (d0 + 1)>
      func.func @main(%x: F) -> F {
        %zero = mhlo.constant dense<0.0> : F
        %loop:2 = mhlo.while(%a = %x, %b = %zero) : F, F
         cond {
          %less = mhlo.compare LT, %a, %b : (F, F) -> B
          mhlo.return %less : B
        } do {
          mhlo.return %b, %a : F, F
        }
        %q = "tfl.quantize"(%loop#1) {qtype = tensor<!quant.uniform<u8:f32, 0.5:128>>, map = #map} : (F) -> tensor<!quant.uniform<u8:f32, 0.5:128>>
        %sum = mhlo.add %loop#0, %x {mhlo.sharding = "{replicated}"} : F loc("sum")
        %y = "tf.Neg"(%sum) : (F) -> F
        return %y : F
      }
      """;

  static final String ATTRIBUTES =
      """
      "tf.NoOp"() {_a = [1, -2], _b = array<i32: 3>, _c = 1.5e-1 : f32, _d = 0x7FC00000 : f32, _e = "a\\"\\0A\\\\",
        _f = #tf_type.func<@g, {k = true}>, _f.more = 2, _g = [#tf_type.shape<?x2>, #tf.shape<*>, "tfshape$dim { size: 3 }"],
        _h = [f16, !tf_type.string, complex<f64>], _i = #tf_type.placeholder<"T">, "_j k", _l = [], _m = 1 : i1} : () -> ()
      """;

  static final List<String> ALL =
      List.of(LOOP, BRANCHES, STATE, DEVICES, OTHER_DIALECTS, ATTRIBUTES);

  private Samples() {}
}
