package dev.graphmill.programs;

import dev.graphmill.engine.Presets;
import dev.graphmill.programs.Finding.Verdict;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Rewrites random programs with {@code default}, {@code inference} and {@code serve}, and compares
 * each with its original in every {@link Setting}. For a long run: {@code Campaign FIRST_SEED
 * COUNT}, with a third argument to shrink only so many faults.
 */
public final class Campaign implements AutoCloseable {
  private static final List<String> PRESETS = List.of("default", "inference", "serve");
  private static final int PROGRESS_EVERY = 500;

  private final Workers workers = new Workers();
  private final Map<String, Map<Verdict, Integer>> verdicts = new TreeMap<>();
  private final Set<String> fired = new TreeSet<>();
  private int shrinksLeft;

  public Campaign(int shrinks) {
    shrinksLeft = shrinks;
  }

  public static void main(String[] args) throws IOException {
    if (args.length < 2) {
      System.err.println("Usage: Campaign FIRST_SEED COUNT [FAULTS_TO_SHRINK]");
      System.exit(2);
    }
    long first = Long.parseLong(args[0]);
    int count = Integer.parseInt(args[1]);
    int faults = 0;
    long start = System.nanoTime();
    try (Campaign campaign = new Campaign(args.length > 2 ? Integer.parseInt(args[2]) : count)) {
      for (int done = 1; done <= count; done++) {
        Optional<String> report = campaign.check(first + done - 1);
        report.ifPresent(System.out::println);
        faults += report.isPresent() ? 1 : 0;
        if (done % PROGRESS_EVERY == 0 || done == count) {
          long seconds = (System.nanoTime() - start) / 1_000_000_000;
          System.out.printf("%d programs, %d with a fault, %d s%n", done, faults, seconds);
        }
      }
      System.out.println(campaign.totals() + "\nPasses that fired: " + campaign.firedPasses());
    }
    System.exit(faults == 0 ? 0 : 1);
  }

  /** Returns a report on the program's first fault, if it has any. */
  public Optional<String> check(long seed) {
    Program program = Generator.program(seed);
    Trial trial = trialOf(program);
    List<Fault> faults = new ArrayList<>();
    for (String preset : trial.servingAddsNothing() ? PRESETS.subList(0, 2) : PRESETS) {
      for (Setting setting : Setting.values()) {
        Finding finding = trial.judge(preset, setting);
        verdicts
            .computeIfAbsent(preset + ", " + setting, unused -> new EnumMap<>(Verdict.class))
            .merge(finding.verdict(), 1, Integer::sum);
        finding.asFault(preset, setting).ifPresent(faults::add);
      }
    }
    trial.checkInferredShapes().ifPresent(faults::add);
    fired.addAll(trial.fired);
    return faults.stream().findFirst().map(fault -> "seed " + seed + ", " + report(program, fault));
  }

  /** How often each verdict was given, a line for each preset and setting. */
  public String totals() {
    return verdicts.entrySet().stream()
        .map(entry -> entry.getKey() + ": " + entry.getValue())
        .collect(Collectors.joining("\n"));
  }

  /** The share of comparisons in which a changed graph ran and gave the right answers. */
  public double shareHeld() {
    int held = 0;
    int all = 0;
    for (Map<Verdict, Integer> counts : verdicts.values()) {
      held += counts.getOrDefault(Verdict.HELD, 0);
      all += counts.values().stream().mapToInt(count -> count).sum();
    }
    return (double) held / all;
  }

  /** The passes that have changed some program. */
  public Set<String> firedPasses() {
    return fired;
  }

  private Trial trialOf(Program program) {
    return new Trial(program, workers);
  }

  private String report(Program program, Fault fault) {
    if (shrinksLeft-- <= 0) {
      return fault.toString();
    }
    // Without the answer of the plain run, a fault of TensorFlow's could take the place of ours.
    boolean hasJudge = runsAsWritten(program);
    Program small =
        Shrinker.shrink(
            program,
            candidate ->
                recurrence(candidate, fault).isPresent()
                    && (!hasJudge || runsAsWritten(candidate)));
    return "%s\nIt holds without any one of: %s\n%s"
        .formatted(
            recurrence(small, fault).orElse(fault),
            suspects(small, fault),
            small.asTest(fault.preset()));
  }

  private boolean runsAsWritten(Program program) {
    return trialOf(program).answerOfOriginal(Setting.PLAIN).ran();
  }

  private Optional<Fault> recurrence(Program program, Fault fault) {
    Trial trial = trialOf(program);
    if (!trial.answerOfOriginal(fault.setting()).ran()) {
      return Optional.empty();
    }
    Optional<Fault> found =
        PRESETS.contains(fault.preset())
            ? trial.judge(fault.preset(), fault.setting()).asFault(fault.preset(), fault.setting())
            : trial.checkInferredShapes();
    return found.filter(other -> other.symptom().equals(fault.symptom()));
  }

  /** The passes that the fault needs. A list of passes runs once, so it is given several times. */
  private List<String> suspects(Program program, Fault fault) {
    List<String> passes =
        Presets.stagesOf(fault.preset()).stream()
            .flatMap(stage -> stage.passes().stream())
            .map(pass -> pass.info().name())
            .toList();
    Trial trial = trialOf(program);
    if (!PRESETS.contains(fault.preset())) {
      return List.of();
    }
    List<String> suspects = new ArrayList<>();
    for (String pass : passes.stream().distinct().toList()) {
      if (holds(trial, fault, passes.stream().filter(other -> !other.equals(pass)).toList())) {
        suspects.add(pass);
      }
    }
    return holds(trial, fault, passes) ? List.of() : suspects;
  }

  private static boolean holds(Trial trial, Fault fault, List<String> passes) {
    String rounds = String.join(",", Collections.nCopies(4, String.join(",", passes)));
    return trial.judge(fault.preset(), rounds, fault.setting()).verdict() != Verdict.FAULT;
  }

  @Override
  public void close() throws IOException {
    workers.close();
  }
}
