package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.RuleInfo;
import dev.graphmill.audit.Severity;
import dev.graphmill.facts.serving.Dropout;
import dev.graphmill.facts.serving.Execution;
import dev.graphmill.facts.serving.ServedModel;
import dev.graphmill.graph.Body;
import dev.graphmill.graph.Site;
import dev.graphmill.ops.OpSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Signatures that answer one request differently each time. */
final class RandomOutputRule implements ServingRule {
  private static final RuleInfo INFO =
      new RuleInfo(
          "random-output",
          Severity.WARNING,
          "Dropout is still active in a signature. Other random ops that reach an output "
              + "are only `info`, since a model may sample on purpose. Dropout that is "
              + "controlled by an input is not reported, nor is a random tensor of which only the shape is read.",
          "Export the model with `training=False`, or run the `remove-dropout` pass.");

  private static final OpSet STATEFUL =
      OpSet.of(
          "RandomUniform",
          "RandomUniformInt",
          "RandomStandardNormal",
          "TruncatedNormal",
          "ParameterizedTruncatedNormal",
          "RandomGamma",
          "RandomPoisson",
          "RandomPoissonV2",
          "RandomShuffle",
          "Multinomial",
          "SampleDistortedBoundingBox",
          "SampleDistortedBoundingBoxV2",
          "StatefulUniform",
          "StatefulUniformInt",
          "StatefulUniformFullInt",
          "StatefulStandardNormalV2",
          "StatefulTruncatedNormal",
          "StatefulRandomBinomial",
          "UniformCandidateSampler",
          "LogUniformCandidateSampler",
          "LearnedUnigramCandidateSampler",
          "FixedUnigramCandidateSampler",
          "FractionalAvgPool",
          "FractionalMaxPool");
  private static final OpSet DRAWS =
      STATEFUL.union(
          Dropout.NOISE,
          OpSet.of(
              "StatelessRandomNormal",
              "StatelessRandomNormalV2",
              "StatelessTruncatedNormal",
              "StatelessTruncatedNormalV2",
              "StatelessRandomUniformInt",
              "StatelessRandomUniformIntV2",
              "StatelessMultinomial",
              "StatelessRandomBinomial",
              "StatelessRandomGammaV2",
              "StatelessRandomGammaV3",
              "StatelessRandomPoisson",
              "StatelessParameterizedTruncatedNormal",
              "StatelessSampleDistortedBoundingBox",
              "StatelessShuffle"));

  @Override
  public RuleInfo info() {
    return INFO;
  }

  @Override
  public void check(Audit audit, ServedModel served) {
    if (audit.graph().bodies().stream().anyMatch(body -> hasReachableDraw(audit, body))) {
      served.signatures().forEach(signature -> check(audit, signature));
    }
  }

  private static boolean hasReachableDraw(Audit audit, Body body) {
    return Arrays.stream(body.nodesWithOp(DRAWS))
        .anyMatch(node -> audit.usage().feedsOutputs(new Site(body, node)));
  }

  private static void check(Audit audit, ServedModel.Run signature) {
    Execution values = signature.contents();
    List<Site> dropping = new ArrayList<>();
    List<Site> others = new ArrayList<>();
    ChangingSeeds seeds = new ChangingSeeds(signature.execution());
    for (Site draw : values.sitesWithOp(DRAWS)) {
      List<Dropout> dropouts =
          draw.body().is(draw.node(), Dropout.NOISE)
              ? Dropout.drawnBy(draw, values.scalars())
              : List.of();
      if (dropouts.stream().anyMatch(dropout -> isOn(dropout, values))) {
        dropping.add(draw);
      } else if (dropouts.isEmpty()
          && values.need(draw) == Execution.Need.ALWAYS
          && !draw.attrs().bool("deterministic")
          && (draw.body().is(draw.node(), STATEFUL) || seeds.leadTo(draw))) {
        others.add(draw);
      }
    }
    if (!dropping.isEmpty()) {
      audit.reportGroup(Severity.WARNING, dropping, "Dropout is left on in " + signature.name());
    }
    if (!others.isEmpty()) {
      audit.reportGroup(
          Severity.INFO, others, "Random numbers reach the outputs of " + signature.name());
    }
  }

  private static boolean isOn(Dropout dropout, Execution values) {
    return values.need(new Site(dropout.body(), dropout.result())) == Execution.Need.ALWAYS
        && dropout.rate(values.scalars()).orElse(0) > 0;
  }
}
