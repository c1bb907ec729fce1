package dev.graphmill.schemas;

/** The stable names of the {@code errors} table, each with its meaning and its remedy. */
public enum ErrorCode implements Labelled {
  EMPTY_FILE("The file has no bytes.", "Export or download the model again."),
  TRUNCATED("The file ends in the middle of a graph.", "Copy or download it again."),
  CORRUPT("The file starts like a graph but does not decode.", "Copy or export it again."),
  GIT_LFS_POINTER("A Git LFS pointer stands in for the model.", "Run `git lfs pull`."),
  HTML_PAGE(
      "A web page was saved in place of the model.",
      "Download the raw file, not the page that shows it."),
  ONNX_MODEL(
      "An ONNX model or tensor.", "Scan the TensorFlow model it came from, or use --exclude."),
  NOT_A_GRAPH(
      "Named like a graph, but another message or other data.",
      "Leave it out with --exclude if that is expected."),
  TEXT_SYNTAX("A text, JSON or MLIR graph with a syntax error.", "Mend the text at that place."),
  CHUNKED_SAVED_MODEL(
      "A chunked SavedModel (`saved_model.cpb`), which is not read.",
      "Save it again without experimental_image_format."),
  MLIR_TEXT("An earlier release did not read MLIR text.", "Scan it again."),
  UNREADABLE("The file could not be opened or read.", "Check that it exists and may be read."),
  LINK_LOOP("A link that leads back to a folder above it.", "Remove the link, or use --exclude."),
  BAD_CONTAINER(
      "An archive or a Parquet table of models that does not decode, or fails a checksum.",
      "Copy or download it again; of a table, check the column names."),
  UNSAFE_ENTRY(
      "An archive entry whose name or link leads out of the archive, or that is there twice.",
      "The entry was not read; pack the archive again."),
  MANIFEST_UNMATCHED(
      "A manifest row that matches no input.",
      "Mend its path, which may be relative to the inputs or to the manifest."),
  NOT_FREEZABLE(
      "`--format graphdef` cannot make one self-contained graph of the model.",
      "Export it as a SavedModel instead."),
  NOT_REWRITABLE(
      "A model that is only scanned was to be rewritten or converted.",
      "Use the GraphDef or SavedModel it came from."),
  MEMORY_LIMIT(
      "The graph needs more memory than one process may use.",
      "Raise the heap or --memory-limit, or use --exclude."),
  LIMIT_EXCEEDED(
      "The file is past a limit on size, nodes or nesting.",
      "Split the model, or leave it out with --exclude."),
  TIME_LIMIT("The graph took longer than the time limit.", "Raise --time-limit, or use --exclude."),
  DUPLICATE_NAME("Two nodes or two functions share a name.", "Export the graph again."),
  DANGLING_INPUT("A node reads a node that is not in the graph.", "Export it with that node."),
  CYCLE(
      "A cycle that does not run from a NextIteration to a Merge.",
      "TensorFlow cannot run it; export the graph again."),
  INVALID_FRAMES(
      "A while loop whose frames or back edges are inconsistent.",
      "TensorFlow cannot run it; export the graph again."),
  RECURSIVE_FUNCTION(
      "A function calls itself, directly or through others.",
      "The graph is counted and kept as it is."),
  UNKNOWN_OP(
      "A step needs the definition of an op that the catalogue lacks.",
      "Leave this graph out of that step."),
  UNKNOWN_ENDPOINT(
      "A given input or output is not in the graph.",
      "Check the name with `graphmill inspect FILE --table nodes`."),
  BAD_OPTION("The value of an option does not fit this graph.", "Correct the value of --set."),
  BAD_CHECKPOINT(
      "A SavedModel's variables are missing or do not decode.",
      "Copy the whole model folder again."),
  PASS_FAILED(
      "A pass threw, or left a graph that does not verify.",
      "The original graph was kept; please report this."),
  UNSAFE_RESULT(
      "An earlier release kept a graph, to avoid a pattern that TensorFlow's optimizer gets wrong.",
      "Optimize it again: such patterns are now kept apart."),
  NO_FIXED_POINT(
      "The passes were still changing the graph at the cap on rounds.",
      "The result is valid, and another run may shrink it further."),
  VERIFY_MISMATCH(
      "TensorFlow gave different answers before and after.",
      "The original graph was kept; please report this."),
  BAD_SAMPLE(
      "A sample or a warm-up request does not decode, or does not fit the model.",
      "Mend the request, or give this model its own in the manifest's samples column."),
  INTERNAL("An unexpected fault in Graphmill.", "Please report this, with the file if you can.");

  private final String doc;
  private final String remedy;

  ErrorCode(String doc, String remedy) {
    this.doc = doc;
    this.remedy = remedy;
  }

  @Override
  public String label() {
    return name();
  }

  public String doc() {
    return doc;
  }

  public String remedy() {
    return remedy;
  }

  /** The text of an {@code errors} row: the cause, then the remedy. */
  String message(String detail) {
    return detail + (detail.endsWith(".") ? " " : ". ") + remedy;
  }
}
