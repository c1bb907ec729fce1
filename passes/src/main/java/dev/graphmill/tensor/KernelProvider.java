package dev.graphmill.tensor;

import java.lang.System.Logger.Level;
import java.nio.ByteOrder;

/** Checks once whether this JVM can run the vector kernels well. */
final class KernelProvider {
  static final Kernels SCALAR = new ScalarKernels();
  static final Kernels BEST = choose();

  private KernelProvider() {}

  private static Kernels choose() {
    if (ModuleLayer.boot().findModule("jdk.incubator.vector").isEmpty()) {
      return fallBack("the JVM was started without --add-modules jdk.incubator.vector");
    }
    if (!ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN)) {
      return fallBack("the processor is big-endian");
    }
    // Without the optimizing compiler, each vector is a heap object and each lane a call.
    if (System.getProperty("java.vm.info", "").matches(".*(emulated-client|interpreted).*")) {
      return fallBack("the optimizing compiler is off");
    }
    try {
      return Class.forName(KernelProvider.class.getPackageName() + ".VectorKernels")
          .asSubclass(Kernels.class)
          .getDeclaredConstructor()
          .newInstance();
    } catch (ReflectiveOperationException | LinkageError e) {
      return fallBack(e.toString());
    }
  }

  private static Kernels fallBack(String reason) {
    System.getLogger(Kernels.class.getName()).log(Level.DEBUG, "Scalar kernels: {0}", reason);
    return SCALAR;
  }
}
