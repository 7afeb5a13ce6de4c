package io.jccl.runtime;

import io.jccl.Communicator;
import io.jccl.Store;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.settings.Sources;
import io.jccl.spi.Connector;
import io.jccl.spi.Setting;
import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.Optional;

/** The service behind {@link Communicator#connect}. */
public final class RuntimeConnector implements Connector {
  public RuntimeConnector() {}

  @Override
  public Communicator connect(Map<Setting, String> explicit, Optional<Store> store) {
    Sources sources = Sources.ofProcess(explicit, store);
    for (String warning : sources.warnings()) {
      System.getLogger("io.jccl").log(Level.WARNING, warning);
    }
    Settings settings = Settings.read(sources);
    return settings.joins() ? Growth.join(settings) : open(settings, Context.Origin.CONNECT);
  }

  /** Makes a context, and returns the communicator of all its ranks. */
  static Communicator open(Settings settings, Context.Origin origin) {
    int generation = origin.roster().generation();
    String name = generation == 0 ? "world" : "world/grown" + generation;
    return Context.connect(
        settings,
        origin,
        context ->
            new CommunicatorImpl(
                new CommunicatorResources(
                    context, 0, name, Group.of(context, context.everyone()))));
  }
}
