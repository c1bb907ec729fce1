package dev.graphmill.programs;

import java.util.Optional;

/** What one comparison showed. The symptom and the detail are empty unless it is a fault. */
record Finding(Finding.Verdict verdict, String symptom, String detail) {
  enum Verdict {
    HELD,
    UNCHANGED,
    ORIGINAL_FAILS,
    /** Or hangs. */
    ORIGINAL_ABORTS,
    ORIGINAL_VARIES,
    /** With the optimizer on, the original is itself wrong, as its answer with it off shows. */
    OPTIMIZER_CHANGES_ORIGINAL,
    /** Only the shape of an empty result changes, to the one that oneDNN gives without fusing. */
    EMPTY_AS_WRITTEN,
    FAULT
  }

  Finding(Verdict verdict) {
    this(verdict, "", "");
  }

  static Finding fault(String symptom, String detail) {
    return new Finding(Verdict.FAULT, symptom, detail);
  }

  Optional<Fault> asFault(String preset, Setting setting) {
    return verdict == Verdict.FAULT
        ? Optional.of(new Fault(preset, setting, symptom, detail))
        : Optional.empty();
  }
}
