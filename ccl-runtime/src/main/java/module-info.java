import org.jspecify.annotations.NullMarked;

/**
 * The context, the control protocol, the engine, host kernels, and the shared-memory and TCP
 * transports.
 */
@NullMarked
@SuppressWarnings("module") // The modules named below are compiled after this one.
module io.jccl.runtime {
  requires static org.jspecify;
  requires io.jccl;
  requires io.jccl.algorithms;
  requires io.jccl.selector;
  requires io.jccl.topology;
  requires static java.management;
  requires static jdk.jfr;

  exports io.jccl.runtime.call to
      io.jccl.cuda;
  exports io.jccl.runtime.control to
      io.jccl.cuda;
  exports io.jccl.runtime.device to
      io.jccl.cuda;
  exports io.jccl.runtime.collective.host to
      io.jccl.cuda;
  exports io.jccl.runtime.local to
      io.jccl.cuda;
  exports io.jccl.runtime.collective.plan to
      io.jccl.cuda;
  exports io.jccl.runtime.transport.shm to
      io.jccl.cuda;
  exports io.jccl.runtime.transport.socket to
      io.jccl.cuda;
  exports io.jccl.runtime.transport to
      io.jccl.cuda;
  exports io.jccl.runtime.observe to
      io.jccl.cli;
  exports io.jccl.runtime.info to
      io.jccl.cli;

  uses io.jccl.runtime.device.DeviceProvider;
  uses io.jccl.spi.NetworkProvider;

  provides io.jccl.spi.Connector with
      io.jccl.runtime.RuntimeConnector;
}
