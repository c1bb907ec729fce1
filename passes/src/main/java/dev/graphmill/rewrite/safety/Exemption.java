package dev.graphmill.rewrite.safety;

/** Something that a built-in pass has proved, which spares its {@link Edit} one of the checks. */
public enum Exemption {
  /** The inputs that a Merge loses never arrive, so nothing has to stand in for them. */
  INPUTS_ARE_DEAD,

  /** The nodes that replace a call wait for all that it waited for. */
  CALL_IS_EXPANDED,

  /** The new nodes carry on what the annotations of the redefined node asked for. */
  ANNOTATIONS_ARE_HANDED_ON,
  /** The user asked for an input to be given a value. */
  INPUT_IS_PINNED
}
