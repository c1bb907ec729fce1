package dev.graphmill.schemas;

/** The user asked for something that does not exist or makes no sense. Commands exit with 2. */
public final class UsageException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public UsageException(String message) {
    super(message);
  }
}
