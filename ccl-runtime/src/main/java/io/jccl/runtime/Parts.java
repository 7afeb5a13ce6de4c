package io.jccl.runtime;

import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.engine.CallRunner;
import io.jccl.runtime.collective.engine.Engine;
import io.jccl.runtime.collective.engine.Issuer;
import io.jccl.runtime.collective.engine.Views;
import io.jccl.runtime.collective.plan.ScheduleCache;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.observe.Observer;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.p2p.P2pEngine;
import io.jccl.runtime.p2p.PayloadFactory;
import io.jccl.runtime.recovery.Doorway;
import io.jccl.runtime.recovery.Pulse;
import io.jccl.runtime.rma.Windows;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.setup.Wiring;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.shm.SharedBuffers;
import io.jccl.selector.CostModel;

/** All that one rank has for one communicator. */
record Parts(
    Lineage lineage,
    Wiring wiring,
    Journal journal,
    Supervisor supervisor,
    SharedBuffers buffers,
    Engine engine,
    P2pEngine p2p,
    Doorway door,
    Pulse pulse,
    Windows windows,
    DeviceResources gpus,
    CostModel model,
    Issuer issuer,
    Views views) {

  /** Puts them together, and starts the supervisor. */
  static Parts assemble(Lineage lineage, Wiring wiring) {
    Settings settings = wiring.settings();
    String name = lineage.name();
    var journal = new Journal();
    var timeline = new Timeline(settings.traceFile(), name, lineage.worldRanks()[settings.rank()]);
    var supervisor = new Supervisor(name, wiring.terms(), journal, timeline);
    var buffers = new SharedBuffers(wiring.links().node() != null);
    var pace = IdleStrategy.Pace.of(wiring.topology(), wiring.links());
    var observer = new Observer(name, timeline);
    var runner = new CallRunner(journal, supervisor, wiring.links(), buffers, pace, observer);
    var engine = new Engine(settings.rank(), settings.size(), journal, supervisor, runner);
    var p2p =
        new P2pEngine(new P2pEngine.Parts(settings, supervisor, wiring.directory(), buffers, pace));
    var model = new CostModel(wiring.topology(), settings.profile(), settings.bufferBytes());
    var catalog = new ScheduleCache(model, settings);
    var host =
        new Accelerator.Host(
            wiring.links(), runner.idleStrategy(), settings.bufferBytes(), supervisor);
    var gpus = new DeviceResources(wiring, lineage.family().gpuChoice(), journal, host);
    var payloads = new PayloadFactory(gpus::accelerator);
    var views = new Views(engine, catalog, settings, gpus, p2p, payloads);
    Issuer issuer = views.issuer();
    var windows =
        new Windows(
            wiring,
            supervisor,
            p2p,
            payloads,
            issuer.exchange(CallKind.WINDOW, wiring),
            issuer::allGather);
    settings.log(() -> "Communicator \"%s\": %s".formatted(name, wiring.describe()));
    lineage.family().join();
    var door = new Doorway(wiring.door(), wiring.doorSecret(), settings.rank());
    var pulse =
        new Pulse(
            wiring,
            supervisor,
            peer -> wiring.links().traffic().waitedNanos(peer) + p2p.traffic().waitedNanos(peer));
    supervisor.start(
        p2p,
        () -> {
          door.serve();
          gpus.supervise();
          if (!supervisor.hasFailed()) {
            pulse.check();
            engine.tidy();
          }
        });
    return new Parts(
        lineage,
        wiring,
        journal,
        supervisor,
        buffers,
        engine,
        p2p,
        door,
        pulse,
        windows,
        gpus,
        model,
        issuer,
        views);
  }

  void close() {
    engine.close(
        () -> {
          try {
            windows.abandonLocks();
            p2p.finish();
          } finally {
            gpus.finish();
          }
        },
        () -> {
          door.close();
          pulse.close();
          windows.closeAround(p2p::close);
          gpus.close();
          buffers.close();
          lineage.family().leave(supervisor);
        });
  }
}
