package io.jccl.runtime;

import static java.util.Objects.requireNonNull;

import io.jccl.JcclException;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.collective.engine.CallRunner;
import io.jccl.runtime.collective.engine.Engine;
import io.jccl.runtime.collective.engine.Issuer;
import io.jccl.runtime.collective.engine.Views;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.control.ControlPlane;
import io.jccl.runtime.control.Frames;
import io.jccl.runtime.control.Journal;
import io.jccl.runtime.control.Supervisor;
import io.jccl.runtime.control.Timeout;
import io.jccl.runtime.device.Accelerator;
import io.jccl.runtime.observe.Observer;
import io.jccl.runtime.observe.Timeline;
import io.jccl.runtime.p2p.MessageView;
import io.jccl.runtime.p2p.P2pEngine;
import io.jccl.runtime.p2p.PayloadFactory;
import io.jccl.runtime.rma.Windows;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.IdleStrategy;
import io.jccl.runtime.transport.Links;
import io.jccl.runtime.transport.shm.SharedBuffers;
import java.util.List;

/** All that one rank has for one communicator. None of it is a thread, a port or a mapping. */
final class CommunicatorResources implements Supervisor.Listener {
  // What the bulk rings of a rank take together, about.
  private static final int CALL_BYTES = 4 << 20;
  private static final int MESSAGE_BYTES = 1 << 20;

  private static final int CALL_CHANNEL = 0;

  final Context context;
  final Group group;
  final Journal journal = new Journal();
  final Supervisor supervisor;
  final Links links;
  final Engine engine;
  final P2pEngine p2p;
  final MessageView messages;
  final SharedBuffers.Owner buffers;
  final DeviceResources devices;
  final Views views;
  final Issuer issuer;
  final Windows windows;

  /** Takes an id that all ranks have agreed on, during a {@link ControlPlane.Creation}. */
  CommunicatorResources(Context context, long id, String name, Group group) {
    Settings settings = context.settings();
    Timeout timeout = Timeout.of(settings.callTimeout());
    Timeline timeline = context.newTimeline(id, group.ranks().size());
    IdleStrategy.Pace pace = context.pace(group.spansNodes());
    this.context = context;
    this.group = group;
    this.supervisor =
        new Supervisor(
            context.control(),
            new Supervisor.Terms(id, name, group.ranks(), !group.spansNodes(), timeout),
            journal,
            timeline);
    this.links = context.links(supervisor, id, CALL_CHANNEL, group.spansNodes(), CALL_BYTES);
    var runner =
        new CallRunner(
            journal,
            supervisor,
            links,
            context.takeScratch(),
            pace,
            new Observer(supervisor::name, timeline));
    this.engine = new Engine(journal, supervisor, runner, context.asyncThreads());
    Links forMessages =
        context.links(supervisor, id, P2pEngine.CHANNEL, group.spansNodes(), MESSAGE_BYTES);
    this.p2p =
        new P2pEngine(
            supervisor, forMessages, settings.eagerLimit(), pace, context.progressThread());
    this.buffers = context.newBufferOwner();
    var host =
        new Accelerator.Host(links, runner.idleStrategy(), settings.bufferBytes(), supervisor);
    this.devices = new DeviceResources(context, id, group, journal, host);
    this.messages =
        new MessageView(
            p2p,
            new PayloadFactory(devices::accelerator, devices::messageKernels),
            group.ranks().size(),
            timeout,
            null);
    this.views = new Views(engine, group.plans(), devices, messages);
    this.issuer = views.issuer();
    this.windows =
        new Windows(supervisor, messages, issuer.check(CallKind.WINDOW), issuer::allGather);
    settings.log(
        () ->
            "Communicator \"%s\": %s"
                .formatted(name, context.describe(group.ranks(), group.topology())));
    context.retain();
    supervisor.start(this);
  }

  void close() {
    engine.close(
        () -> {
          try {
            windows.abandonLocks();
            p2p.finish(messages.timeout(), devices.messageKernels());
          } finally {
            devices.finish();
          }
        },
        () -> {
          try {
            windows.closeAround(p2p::close);
            devices.close();
            buffers.close();
          } finally {
            context.release();
          }
        });
  }

  @Override
  public void receive(int peer, int channel, byte[] bytes) {
    if (channel == CALL_CHANNEL) {
      requireNonNull(links.network()).receive(peer, bytes);
    } else {
      p2p.receive(peer, bytes);
    }
  }

  @Override
  public void departed(int peer) {
    p2p.departed(peer);
  }

  @Override
  public void failed() {
    p2p.wake();
  }

  @Override
  public boolean closesWithAll(long point) {
    try {
      return links.node().exchangeLastWord(point);
    } catch (JcclException _) {
      return false; // There is no room for a queue, and the close barrier needs none.
    }
  }

  @Override
  public void tick() {
    devices.supervise();
    if (group.spansNodes() && !supervisor.hasFailed()) {
      try {
        engine.progress();
      } catch (JcclException e) {
        supervisor.giveUp(String.valueOf(e.getMessage()), e);
      }
    }
  }

  @Override
  public long traffic() {
    return journal.entered() + links.traffic().total() + p2p.links().traffic().total();
  }

  @Override
  public List<Frames> frames() {
    return p2p.frames();
  }
}
