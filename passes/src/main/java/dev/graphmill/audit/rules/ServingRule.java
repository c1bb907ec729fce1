package dev.graphmill.audit.rules;

import dev.graphmill.audit.Audit;
import dev.graphmill.audit.Rule;
import dev.graphmill.facts.serving.ServedModel;

/** A rule that looks only at a SavedModel's graphs that are tagged for serving. */
interface ServingRule extends Rule {
  void check(Audit audit, ServedModel served);

  @Override
  default void check(Audit audit) {
    ServedModel served = audit.usage().served();
    if (served != null) {
      check(audit, served);
    }
  }
}
