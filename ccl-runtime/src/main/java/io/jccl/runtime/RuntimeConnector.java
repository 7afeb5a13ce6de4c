package io.jccl.runtime;

import io.jccl.Communicator;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.settings.Sources;
import io.jccl.spi.Connector;
import io.jccl.spi.Setting;
import java.lang.System.Logger.Level;
import java.util.Map;

/** The service behind {@link Communicator#connect}. */
public final class RuntimeConnector implements Connector {
  public RuntimeConnector() {}

  @Override
  public Communicator connect(Map<Setting, String> explicit) {
    Sources sources = Sources.ofProcess(explicit);
    for (String warning : sources.unknownNames()) {
      System.getLogger("io.jccl").log(Level.WARNING, warning);
    }
    Settings settings = Settings.read(sources);
    return Context.connect(
        settings,
        context ->
            new CommunicatorImpl(
                new CommunicatorResources(
                    context, 0, "world", Group.of(context, context.everyone()))));
  }
}
