package dev.graphmill.io.mlir.reader;

import dev.graphmill.graph.AttrValues;
import dev.graphmill.graph.Names;
import dev.graphmill.io.mlir.syntax.Operation;
import dev.graphmill.io.mlir.syntax.Region;
import dev.graphmill.io.mlir.syntax.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.tensorflow.proto.AttrValue;

/**
 * Makes functions of the regions of an IfRegion, a CaseRegion or a WhileRegion. The values that any
 * of them uses from outside become further arguments of all, and a loop passes them on unchanged.
 */
final class RegionFunctions {
  private final ModuleReader module;
  private final Operation operation;
  private final Map<Value, Integer> captures = new LinkedHashMap<>();
  private final List<FunctionDraft> drafts = new ArrayList<>();
  private final Map<String, AttrValue> attrs = new TreeMap<>();

  RegionFunctions(ModuleReader module, Operation operation, String device) {
    this.module = module;
    this.operation = operation;
    boolean isCase = operation.name().equals("tf.CaseRegion");
    boolean isLoop = operation.name().equals("tf.WhileRegion");
    int regions = operation.regions().size();
    if (isCase ? regions == 0 : regions != 2) {
      throw module.error(operation, "the op must have " + (isCase ? "a region" : "two regions"));
    }
    for (Region region : operation.regions()) {
      if (region.arguments().size() != (isLoop ? operation.operands().size() : 0)) {
        throw module.error(operation, "a region has the wrong number of arguments");
      }
      drafts.add(new FunctionDraft(module, region, operation, captures, device));
    }
    if (isLoop) {
      addLoop(drafts.get(0), drafts.get(1));
    } else if (isCase) {
      AttrValue.ListValue.Builder branches = AttrValue.ListValue.newBuilder();
      drafts.forEach(draft -> branches.addFunc(addBranch(draft, "", "case_branch").getFunc()));
      attrs.put("branches", AttrValue.newBuilder().setList(branches).build());
    } else {
      attrs.put(
          "then_branch", addBranch(drafts.get(0), operation.text("_then_func_name"), "if_then"));
      attrs.put(
          "else_branch", addBranch(drafts.get(1), operation.text("_else_func_name"), "if_else"));
    }
  }

  private AttrValue addBranch(FunctionDraft branch, String formerName, String otherwise) {
    requireResults(branch);
    return add(
        branch, formerName.isEmpty() ? otherwise : Names.shortened(formerName), branch.returned());
  }

  private void requireResults(FunctionDraft draft) {
    if (draft.returned().size() != operation.results().size()) {
      throw module.error(operation, "a region does not yield one value for each result");
    }
  }

  private void addLoop(FunctionDraft condition, FunctionDraft body) {
    List<Value> yielded = condition.returned();
    if (yielded.isEmpty()) {
      throw module.error(operation, "the loop's condition yields nothing");
    }
    // The condition may hand values to the body. That of a While can only pass on what it got.
    if (yielded.size() > 1 && !yielded.subList(1, yielded.size()).equals(condition.arguments())) {
      module.gap(operation, "changes the loop's values in its condition");
    }
    requireResults(body);
    attrs.put("cond", add(condition, "while_cond", yielded.subList(0, 1)));
    attrs.put(
        "body",
        add(
            body,
            "while_body",
            Stream.concat(body.returned().stream(), captured().stream()).toList()));
  }

  private AttrValue add(FunctionDraft draft, String wantedName, List<Value> results) {
    String name = module.newFunctionName(wantedName);
    module.add(draft.finish(name, results, draft.hasEffects()));
    return AttrValues.function(name);
  }

  /** The further operands of the op. */
  List<Value> captured() {
    return List.copyOf(captures.keySet());
  }

  /** The op's attributes that name the functions. */
  Map<String, AttrValue> attrs() {
    return attrs;
  }

  boolean hasEffects() {
    return drafts.stream().anyMatch(FunctionDraft::hasEffects);
  }
}
