package io.jccl.tests.fault;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.Config;
import io.jccl.DataType;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.ReduceOp;
import io.jccl.tests.collective.RandomCalls;
import io.jccl.train.Elastic;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;

/**
 * A process that is one rank in trial after trial of {@link Chaos}. It reads an order, says
 * "running", makes checked calls until one throws or it reads "stop", and says how that ended.
 */
final class ChaosWorker {
  private ChaosWorker() {}

  /** What the ranks do until the fault. */
  enum Workload {
    HOST,
    /** A {@link HybridStep} as well. */
    GROUPS,
    DEVICE
  }

  /**
   * One trial.
   *
   * @param layout a letter for each rank's node
   */
  record Order(
      int seed, String layout, String network, Chaos.Fault fault, int victim, Workload workload) {
    static Order parse(String line) {
      String[] words = line.split(" ");
      return new Order(
          Integer.parseInt(words[0]),
          words[1],
          words[2],
          Chaos.Fault.valueOf(words[3]),
          Integer.parseInt(words[4]),
          Workload.valueOf(words[5]));
    }

    boolean onDevice() {
      return workload == Workload.DEVICE;
    }

    /** Returns how many processes come to replace the victim. The first of two is killed. */
    int joiners() {
      return fault == Chaos.Fault.KILL ? new Random(seed * 31L + 7).nextInt(1000) % 3 : 0;
    }

    @Override
    public String toString() {
      return "%d %s %s %s %d %s".formatted(seed, layout, network, fault, victim, workload);
    }
  }

  static void main(String[] args) throws IOException {
    int rank = Integer.parseInt(args[0]);
    for (String line = readLine(); !line.isEmpty(); line = readLine()) {
      if (line.startsWith("join ") || line.startsWith("doom ")) {
        join(Order.parse(line.substring("join ".length())), line.startsWith("doom "));
      } else if (!line.equals("stop")) {
        perform(Order.parse(line), rank);
      }
    }
  }

  private static Config configOf(Order order, int rank) {
    return Config.builder()
        .rank(rank)
        .size(order.layout.length())
        .nodeId(order.layout.substring(rank, rank + 1))
        .network(order.network)
        .cudaMode("kernel")
        .gpuDirect(order.seed % 4 == 0 ? "force" : "auto")
        .bufferMegabytes(order.onDevice() ? 2 : 200)
        .rendezvous("/run/trial" + order.seed)
        .livenessTimeout(Duration.ofMillis(order.fault.silences() ? 1500 : 60_000))
        .build();
  }

  private static void join(Order order, boolean isDoomed) {
    IO.println("asking");
    regain(Communicator.join(configOf(order, order.victim)), order, 0, isDoomed);
    IO.println("joined");
  }

  /** Waits until the job has its old size, with no rank that is about to be killed. */
  private static void regain(Communicator first, Order order, int known, boolean isDoomed) {
    int[] state = {known};
    try (Elastic job =
        Elastic.builder().state(Buffer.of(state)).minRanks(order.layout.length()).takeOver(first)) {
      job.run(
          comm -> {
            DeviceStream stream = order.onDevice() ? comm.device().newStream() : null;
            setUp(comm, stream);
            var random = new Random(order.seed);
            int[] doomed = new int[1];
            do {
              next(comm, stream, random);
              doomed[0] = isDoomed ? 1 : 0;
              comm.allReduce(Buffer.of(doomed), ReduceOp.MAX);
            } while (doomed[0] == 1);
          });
    }
    assertThat(state).containsExactly(order.seed + 1);
  }

  private static void perform(Order order, int rank) throws IOException {
    String outcome = "";
    try (Communicator comm = Communicator.connect(configOf(order, rank))) {
      DeviceStream stream = order.onDevice() ? comm.device().newStream() : null;
      try {
        work(comm, stream, order);
        outcome = "done";
      } catch (ArithmeticException e) {
        outcome = System.nanoTime() + " " + e;
      } catch (JcclException e) {
        outcome = System.nanoTime() + " " + e;
        drain(stream);
        if (order.fault == Chaos.Fault.KILL) {
          recover(comm, stream, order);
        } else if (order.fault == Chaos.Fault.MISMATCH) {
          assertThat(comm.agree(comm.rank() != order.victim)).isFalse();
        }
      }
    } catch (JcclException e) {
      // The close tells of the failure, if no call on this very communicator has.
      if (outcome.isEmpty()
          || order.fault.isHarmless()
          || (order.workload != Workload.GROUPS && order.fault != Chaos.Fault.THROW)) {
        throw e;
      }
    }
    IO.println(outcome);
  }

  private static void work(Communicator comm, DeviceStream stream, Order order) throws IOException {
    setUp(comm, stream);
    try (HybridStep groups =
        order.workload == Workload.GROUPS ? new HybridStep(comm, order.seed) : null) {
      try {
        loop(comm, stream, groups, order);
      } catch (JcclException e) {
        if (groups != null && order.seed % 3 == 0) {
          comm.abortAll("a call failed");
        }
        throw e;
      }
    }
  }

  private static void loop(Communicator comm, DeviceStream stream, HybridStep groups, Order order)
      throws IOException {
    var random = new Random(order.seed);
    int oddCall = 3 + random.nextInt(20);
    int[] stop = {0};
    ExpertStep experts =
        stream != null && order.seed % 2 == 1 ? new ExpertStep(comm, stream) : null;
    for (int call = 0; stop[0] == 0; call++) {
      if (call == 2) {
        IO.println("running");
      }
      if (call == oddCall && order.fault == Chaos.Fault.MISMATCH && comm.rank() == order.victim) {
        misbehave(comm, stream, random);
      }
      if (call == oddCall && order.fault == Chaos.Fault.THROW && comm.rank() == order.victim) {
        throw new ArithmeticException("the program's own error");
      }
      next(comm, stream, random);
      if (groups != null) {
        groups.run(call);
      }
      if (experts != null) {
        experts.run(call);
      }
      comm.sendReceive(
          Buffer.of(new byte[random.nextInt(40_000)]),
          (comm.rank() + 1) % comm.size(),
          (comm.rank() + comm.size() - 1) % comm.size(),
          0);
      stop[0] = System.in.available();
      comm.allReduce(Buffer.of(stop), ReduceOp.MAX);
    }
  }

  private static void misbehave(Communicator comm, DeviceStream stream, Random random) {
    Buffer data =
        stream == null
            ? Buffer.of(new short[54_321])
            : comm.device().allocate(DataType.INT16, 54_321);
    try {
      switch (random.nextInt(3)) {
        case 0 -> comm.allReduce(data, ReduceOp.MIN);
        case 1 -> comm.broadcast(data, comm.rank());
        default -> comm.broadcast(data, -1);
      }
    } catch (IllegalArgumentException _) {
      // It goes on, as a careless program would.
    }
    comm.barrier();
  }

  private static void recover(Communicator comm, DeviceStream stream, Order order) {
    try (Communicator rest = comm.shrink()) {
      if (rest.size() != comm.size() - 1 || comm.translate(order.victim, rest).isPresent()) {
        throw new AssertionError("The survivors are wrong: " + rest);
      }
      setUp(rest, stream);
      next(rest, stream, new Random(order.seed));
      if (order.joiners() > 0) {
        regain(rest, order, order.seed + 1, false);
      }
    }
  }

  /** The stream is null in a trial on the host. */
  private static void next(Communicator comm, DeviceStream stream, Random random) {
    if (stream == null) {
      RandomCalls.next(comm, random);
    } else {
      RandomCalls.next(comm, stream, random);
    }
  }

  private static void setUp(Communicator comm, DeviceStream stream) {
    if (stream != null) {
      comm.on(stream).barrier();
    }
  }

  /** A stream that stays blocked shows as a rank that never reports. */
  private static void drain(DeviceStream stream) {
    try {
      if (stream != null) {
        stream.synchronize();
      }
    } catch (JcclException _) {
      // It reports the failure too, but only after the stream has passed every call.
    }
  }

  /** Reads nothing ahead, so that a "stop" can be seen waiting. */
  private static String readLine() throws IOException {
    var line = new StringBuilder();
    for (int next = System.in.read(); next >= 0 && next != '\n'; next = System.in.read()) {
      line.append((char) next);
    }
    return line.toString();
  }
}
