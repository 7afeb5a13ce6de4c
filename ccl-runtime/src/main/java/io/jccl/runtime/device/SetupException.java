package io.jccl.runtime.device;

import io.jccl.JcclException;

/** A step of the device set-up failed on some rank. All ranks throw it, and can try another way. */
public final class SetupException extends JcclException {
  private static final long serialVersionUID = 1;

  public SetupException(String message) {
    super(message);
  }
}
