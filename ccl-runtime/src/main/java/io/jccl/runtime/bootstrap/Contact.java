package io.jccl.runtime.bootstrap;

import io.jccl.runtime.control.ControlPlane;
import io.jccl.runtime.settings.Settings;
import io.jccl.runtime.transport.socket.Listener;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * What a rank has once it has met the others.
 *
 * @param address where its transports listen
 * @param root on rank 0, what goes on answering at the rendezvous
 */
public record Contact(ControlPlane.Terms terms, InetAddress address, @Nullable BootstrapRoot root) {
  static Contact of(
      Settings settings,
      Listener listener,
      String secret,
      Welcome welcome,
      @Nullable BootstrapRoot root) {
    listener.advertise(welcome.own().getAddress());
    return new Contact(
        new ControlPlane.Terms(
            settings.rank(),
            settings.size(),
            listener,
            secret + welcome.nonce(),
            welcome.addresses(),
            welcome.liveness()),
        listener.address().getAddress(),
        root);
  }
}
