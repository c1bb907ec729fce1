package dev.graphmill.verify;

import java.io.Serializable;
import java.lang.management.ManagementFactory;
import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.ConfigProto;

/**
 * What the server is like that a model is measured for.
 *
 * @param oneDnn null for whatever TensorFlow chooses on this machine
 * @param threads how many may work on one request
 */
public record Server(@Nullable Boolean oneDnn, int threads) implements Serializable {
  public static final Server ONE_THREAD = new Server(null, 1);

  /**
   * With an inter-op count of -1, ops run on the caller's thread, whose time can be read exactly.
   */
  ConfigProto config() {
    return NativeSession.served().toBuilder()
        .setIntraOpParallelismThreads(threads)
        .setInterOpParallelismThreads(threads == 1 ? -1 : threads)
        .build();
  }

  /**
   * Processor time on one thread, which a busy machine does not stretch. On several, only the clock
   * shows the latency.
   */
  long nanos() {
    return threads == 1
        ? ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime()
        : System.nanoTime();
  }
}
