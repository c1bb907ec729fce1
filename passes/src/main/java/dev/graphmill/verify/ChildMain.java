package dev.graphmill.verify;

import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;

/** The child process: answers requests until its parent closes the pipe or dies. */
final class ChildMain {
  private static final PrintStream REPLIES =
      new PrintStream(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);

  private ChildMain() {}

  public static void main(String[] args) throws IOException, ClassNotFoundException {
    // A graph that loops for ever would never get back to notice the closed pipe.
    ProcessHandle.current()
        .parent()
        .ifPresent(parent -> parent.onExit().thenRun(() -> Runtime.getRuntime().halt(0)));
    NativeSession.load();
    reply(ChildProcess.READY);
    while (true) {
      VerifyRequest request;
      try {
        request = (VerifyRequest) new ObjectInputStream(System.in).readObject();
      } catch (EOFException parentIsDone) {
        return;
      }
      reply(ChildProcess.VERDICT + ChildProcess.JSON.toJson(judge(request)));
    }
  }

  private static Verdict judge(VerifyRequest request) {
    try {
      return request.purpose() == VerifyRequest.Purpose.WEIGH
          ? PeakMemory.of(request)
          : Trial.judge(request, () -> reply(ChildProcess.ORIGINAL_RAN));
    } catch (RuntimeException | OutOfMemoryError | LinkageError e) {
      return Verdict.notRun("the comparison failed: " + e);
    }
  }

  /** Starts a fresh line, in case a graph has printed half of one. */
  private static void reply(String line) {
    REPLIES.print("\n" + line + "\n");
  }
}
