package dev.graphmill.graph;

/** Field numbers of TensorFlow's graph messages. */
final class Fields {
  static final int GRAPH_NODE = 1;
  static final int GRAPH_LIBRARY = 2;
  static final int GRAPH_VERSIONS = 4;
  static final int VERSIONS_PRODUCER = 1;

  static final int LIBRARY_FUNCTION = 1;
  static final int FUNCTION_SIGNATURE = 1;
  static final int FUNCTION_NODE = 3;
  static final int FUNCTION_RET = 4;
  static final int FUNCTION_CONTROL_RET = 6;

  static final int SIGNATURE_NAME = 1;
  static final int SIGNATURE_INPUT = 2;
  static final int SIGNATURE_OUTPUT = 3;
  static final int SIGNATURE_ATTR = 4;
  static final int ARG_NAME = 1;
  static final int ARG_TYPE = 3;

  static final int NODE_NAME = 1;
  static final int NODE_OP = 2;
  static final int NODE_INPUT = 3;
  static final int NODE_DEVICE = 4;
  static final int NODE_ATTR = 5;

  static final int MAP_KEY = 1;
  static final int MAP_VALUE = 2;

  static final int ATTR_LIST = 1;
  static final int ATTR_STRING = 2;
  static final int ATTR_INT = 3;
  static final int ATTR_BOOL = 5;
  static final int ATTR_TYPE = 6;
  static final int ATTR_TENSOR = 8;
  static final int ATTR_FUNCTION = 10;
  static final int LIST_FUNCTION = 9;

  // Of a NameAttrList.
  static final int CALLEE_NAME = 1;
  static final int CALLEE_ATTR = 2;

  private Fields() {}
}
