package dev.graphmill.facts.fusion;

import dev.graphmill.facts.effects.Ancestry;
import dev.graphmill.facts.effects.Barrier;
import dev.graphmill.facts.effects.Effects;
import dev.graphmill.facts.effects.Functions;
import dev.graphmill.facts.effects.Lowering;
import dev.graphmill.facts.fusion.OptimizerTraps.Trap;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.GraphFunction;
import dev.graphmill.graph.Output;
import dev.graphmill.ops.OpSet;
import dev.graphmill.ops.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.proto.DataType;

/** The side effects that the optimizer loses around an If, a Case or a call. */
final class BranchTraps {

  static final List<Trap> ALL =
      List.of(
          new Trap(OpSet.of("Case"), BranchTraps::constantIndex).takingControls(),
          new Trap(OpSet.of("StatelessCase"), BranchTraps::constantIndexAfterState)
              .takingControls(),
          new Trap(Ops.CONDITIONAL, BranchTraps::waitsThroughUnreadArgument).takingControls(),
          new Trap(Ops.PARTITIONED_CALL, BranchTraps::waitsForUnreadArgument));

  private BranchTraps() {}

  /**
   * The optimizer makes a Case with a constant index a stateless call, and drops that call once
   * nothing reads its results. The cut takes the control inputs too, since the Case that stays may
   * lose them as below.
   */
  private static Stream<Operand> constantIndex(Operand choice) {
    return Stream.of(choice.input(0)).filter(index -> !index.isCut() && index.mayBeConstant());
  }

  /**
   * The optimizer drops a control input that an argument already implies, and then drops the
   * argument if no branch reads it. Any control input may come to be implied, since the optimizer
   * also replaces an idle node by what that waits for. The cut gives them all to the selector.
   */
  private static Stream<Operand> waitsThroughUnreadArgument(Operand choice) {
    return (mayLoseControls(choice) || !argumentsAtRisk(choice).isEmpty())
            && !isHeldBySelector(choice)
        ? Stream.of(choice.input(0))
        : Stream.empty();
  }

  /**
   * A control edge beside a data edge is dropped, and an inlined call waits for no argument that it
   * does not read. With the data edge cut, the control edge stays.
   */
  private static Stream<Operand> waitsForUnreadArgument(Operand call) {
    Body body = call.body;
    if (!body.hasControlInputs(call.node)) {
      return Stream.empty();
    }
    return IntStream.range(0, body.dataInputCount(call.node))
        .filter(
            slot -> {
              int producer = body.inputNode(call.node, slot);
              return isUnread(body, call.node, slot)
                  && isAwaitedByControl(call, producer)
                  && Effects.of(body.graph()).of(body).matters(producer);
            })
        .mapToObj(call::input);
  }

  /** The call that it becomes is inlined, and then waits for no argument that it does not read. */
  private static Stream<Operand> constantIndexAfterState(Operand choice) {
    return argumentsAfterState(choice).findAny().isPresent()
        ? constantIndex(choice)
        : Stream.empty();
  }

  /**
   * The control input that an unread argument implies may also be that of any later node. So the
   * cut waits for these arguments, as the conditional would if it kept them. Empty for any other
   * op.
   */
  static List<Output> argumentsAtRisk(Operand choice) {
    Body body = choice.body;
    return !choice.is(Ops.CONDITIONAL)
        ? List.of()
        : argumentsAfterState(choice)
            .filter(slot -> isUnread(body, choice.node, slot - 1))
            .mapToObj(slot -> body.input(choice.node, slot))
            .filter(argument -> !isAwaitedByControl(choice, argument.node()))
            .distinct()
            .toList();
  }

  private static boolean isAwaitedByControl(Operand choice, int producer) {
    return Lowering.runsWhole(choice.body, producer)
        && !choice.body.is(producer, Ops.SWITCH)
        && OptimizerTraps.controlsAtRisk(choice).contains(producer);
  }

  /** None if the conditional is lowered, since that is done before any control edge is dropped. */
  private static IntStream argumentsAfterState(Operand choice) {
    Body body = choice.body;
    if (Lowering.asksToBeLowered(body, choice.node)) {
      return IntStream.empty();
    }
    Ancestry ancestry = Effects.of(body.graph()).of(body);
    return IntStream.range(1, body.dataInputCount(choice.node))
        .filter(
            slot -> {
              Output argument = body.input(choice.node, slot);
              return body.inputCount(argument.node()) > 0
                  && body.outputType(argument) != DataType.DT_RESOURCE
                  && ancestry.matters(argument.node());
            });
  }

  private static boolean isHeldBySelector(Operand choice) {
    Body body = choice.body;
    int selector = body.inputNode(choice.node, 0);
    if (!Barrier.isAt(body, selector)) {
      return false;
    }
    // A barrier that is a call may have left its control inputs to the Identity before it.
    int holder =
        body.callee(selector) != null && !body.hasControlInputs(selector)
            ? body.inputNode(selector, 0)
            : selector;
    List<Integer> held = Arrays.stream(body.controlInputs(holder)).boxed().toList();
    List<Output> awaited =
        held.stream()
            .filter(node -> Barrier.isAt(body, node))
            .map(barrier -> body.input(barrier, 0))
            .toList();
    return held.containsAll(OptimizerTraps.controlsAtRisk(choice))
        && awaited.containsAll(argumentsAtRisk(choice));
  }

  private static boolean mayLoseControls(Operand choice) {
    Body body = choice.body;
    int node = choice.node;
    return !OptimizerTraps.controlsAtRisk(choice).isEmpty()
        && IntStream.range(1, body.dataInputCount(node))
            .anyMatch(slot -> isUnread(body, node, slot - 1));
  }

  private static boolean isUnread(Body body, int choice, int argument) {
    for (String name : Functions.runBy(body, choice)) {
      GraphFunction branch = body.graph().function(name);
      if (branch == null
          || argument >= branch.body().arguments().length
          || branch.body().useCount(branch.body().arguments()[argument]) > 0) {
        return false;
      }
    }
    return true;
  }
}
