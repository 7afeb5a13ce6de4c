package io.jccl.runtime;

import io.jccl.Communicator;
import io.jccl.runtime.device.GpuChoice;
import io.jccl.runtime.kernel.JitWarmup;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.rendezvous.Rendezvous;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.settings.Sources;
import io.jccl.runtime.setup.Setup;
import io.jccl.runtime.setup.Wiring;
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
    if (settings.size() > 1) {
      JitWarmup.start();
    }
    if (settings.rank() == 0) {
      settings.traceFile().ifPresent(Timeline::begin);
    }
    Wiring wiring = Setup.run(settings, Rendezvous.meet(settings), () -> {});
    var family =
        new Family(
            wiring.identity(),
            new GpuChoice(wiring.identity(), settings.cudaDevice(), wiring.localRank()));
    return new CommunicatorImpl(Parts.assemble(Lineage.ofWorld(family, settings.size()), wiring));
  }
}
