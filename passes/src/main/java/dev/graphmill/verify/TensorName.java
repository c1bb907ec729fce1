package dev.graphmill.verify;

/** A top-level reference: {@code node}, {@code node:2} or {@code ^node}. */
record TensorName(String node, int port) {
  static final int CONTROL = -1;

  static TensorName parse(String reference) {
    if (reference.startsWith("^")) {
      return new TensorName(reference.substring(1), CONTROL);
    }
    int colon = reference.lastIndexOf(':');
    String port = reference.substring(colon + 1);
    return colon > 0 && port.matches("\\d{1,9}")
        ? new TensorName(reference.substring(0, colon), Integer.parseInt(port))
        : new TensorName(reference, 0);
  }

  @Override
  public String toString() {
    return port == CONTROL ? "^" + node : node + ":" + port;
  }
}
