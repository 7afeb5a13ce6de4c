package io.jccl.runtime;

import io.jccl.runtime.call.Verb;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.engine.Driver;
import io.jccl.runtime.engine.Engine;
import io.jccl.runtime.engine.Issuer;
import io.jccl.runtime.engine.Views;
import io.jccl.runtime.execute.Waiter;
import io.jccl.runtime.message.Loader;
import io.jccl.runtime.message.Post;
import io.jccl.runtime.observe.Observer;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.recovery.Doorway;
import io.jccl.runtime.recovery.Pulse;
import io.jccl.runtime.route.Catalog;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.setup.Wiring;
import io.jccl.runtime.shm.SharedBuffers;
import io.jccl.runtime.window.Windows;
import io.jccl.selector.CostModel;

/** All that one rank has for one communicator. */
record Parts(
    Lineage lineage,
    Wiring wiring,
    Journal journal,
    Supervisor supervisor,
    SharedBuffers buffers,
    Engine engine,
    Post post,
    Doorway door,
    Pulse pulse,
    Windows windows,
    Gpus gpus,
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
    var pace = Waiter.Pace.of(wiring.topology(), wiring.links());
    var observer = new Observer(name, timeline);
    var driver = new Driver(journal, supervisor, wiring.links(), buffers, pace, observer);
    var engine = new Engine(settings.rank(), settings.size(), journal, supervisor, driver);
    var post = new Post(new Post.Parts(settings, supervisor, wiring.directory(), buffers, pace));
    var model = new CostModel(wiring.topology(), settings.profile(), settings.bufferBytes());
    var catalog = new Catalog(model, settings);
    var host =
        new Accelerator.Host(wiring.links(), driver.waiter(), settings.bufferBytes(), supervisor);
    var gpus = new Gpus(wiring, lineage.family().gpuChoice(), journal, host);
    var loader = new Loader(gpus::accelerator);
    var views = new Views(engine, catalog, settings, gpus, post, loader);
    Issuer issuer = views.issuer();
    var windows =
        new Windows(
            wiring,
            supervisor,
            post,
            loader,
            issuer.exchange(Verb.WINDOW, wiring),
            issuer::allGather);
    settings.log(() -> "Communicator \"%s\": %s".formatted(name, wiring.describe()));
    lineage.family().join();
    var door = new Doorway(wiring.door(), wiring.doorSecret(), settings.rank());
    var pulse =
        new Pulse(
            wiring,
            supervisor,
            peer -> wiring.links().tally().waitedNanos(peer) + post.tally().waitedNanos(peer));
    supervisor.start(
        post,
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
        post,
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
            post.finish();
          } finally {
            gpus.finish();
          }
        },
        () -> {
          door.close();
          pulse.close();
          windows.closeAround(post::close);
          gpus.close();
          buffers.close();
          lineage.family().leave(supervisor);
        });
  }
}
