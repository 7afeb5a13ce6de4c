package io.jccl.spi;

import io.jccl.Communicator;
import io.jccl.Store;
import java.util.Map;
import java.util.Optional;

/** The service behind {@link Communicator#connect}. */
public interface Connector {
  /** Joins a job, with settings that take precedence over properties and the environment. */
  Communicator connect(Map<Setting, String> explicit, Optional<Store> store);
}
