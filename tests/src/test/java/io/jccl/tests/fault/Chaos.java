package io.jccl.tests.fault;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.fault.ChaosWorker.Order;
import io.jccl.tests.fault.ChaosWorker.Workload;
import io.jccl.tests.job.ProcessJob;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;

/**
 * Runs seeded trials on four processes, two on each of two {@link Hosts}, and harms one of them in
 * each. A killed one may be replaced by a joiner. Arguments: the first seed, the number of trials,
 * and "host" or "device".
 */
final class Chaos {
  private static final int RANKS = 4;
  private static final int DEADLINE_SECONDS = 30;
  private static final String[] LAYOUTS = {"aabb", "aabb", "aabc", "abcd", "aab", "aa"};

  private final Worker[] workers = new Worker[RANKS];
  private final Map<Workload, List<Double>> killMillis = new EnumMap<>(Workload.class);
  private final Map<Fault, Integer> counts = new EnumMap<>(Fault.class);
  private final Map<Workload, Integer> workloads = new EnumMap<>(Workload.class);
  private int joiners;

  /** What happens in a trial. */
  enum Fault {
    KILL,
    MISMATCH,
    /** The program throws an exception of its own. */
    THROW,
    /** A stop that is too short to count. */
    PAUSE,
    /** All ranks stop, for longer than the liveness timeout. */
    SUSPEND,
    STOP,
    CUT;

    boolean silences() {
      return this == SUSPEND || this == STOP || this == CUT;
    }

    boolean isHarmless() {
      return this == PAUSE || this == SUSPEND;
    }

    /**
     * Any 20 seeds from a multiple of 20 on start with one of each. The quick ones come oftener.
     */
    static Fault ofSeed(int seed) {
      return values()[seed % 20 < values().length ? seed % 20 : seed % 20 % 3];
    }
  }

  private record Worker(Process process, BlockingQueue<String> lines) {
    static Worker start(int rank) throws IOException {
      List<String> command =
          new ArrayList<>(List.of("ip", "netns", "exec", "host" + (rank / 2 + 1)));
      command.addAll(ProcessJob.java(ChaosWorker.class, Integer.toString(rank)));
      Process process = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
      var worker = new Worker(process, new LinkedBlockingQueue<>());
      Thread.ofPlatform()
          .daemon()
          .start(() -> process.inputReader().lines().forEach(worker.lines::add));
      return worker;
    }

    void tell(Object line) throws IOException {
      process.outputWriter().append(line + "\n").flush();
    }

    String hear() throws InterruptedException {
      String line = lines.poll(DEADLINE_SECONDS, SECONDS);
      assertThat(line).as("a word from %s", process).isNotNull();
      return line;
    }
  }

  static void main(String[] args) throws Exception {
    var chaos = new Chaos();
    int first = Integer.parseInt(args[0]);
    for (int seed = first; seed < first + Integer.parseInt(args[1]); seed++) {
      Order order = orderOf(seed, args[2].equals("device"));
      try {
        chaos.run(order);
      } catch (AssertionError e) {
        throw new AssertionError("The trial \"" + order + "\" failed.", e);
      }
    }
    chaos.conclude();
  }

  private static Order orderOf(int seed, boolean onDevice) {
    var random = new Random(seed * 7919L);
    Fault fault = Fault.ofSeed(seed);
    String layout = LAYOUTS[random.nextInt(LAYOUTS.length - (fault == Fault.CUT ? 1 : 0))];
    String network = random.nextBoolean() ? "tcp" : "ucx";
    int victim = random.nextInt(layout.length());
    Workload workload = onDevice ? Workload.DEVICE : Workload.values()[random.nextInt(2)];
    return new Order(seed, layout, network, fault, victim, workload);
  }

  private void run(Order order) throws Exception {
    List<Worker> ranks = new ArrayList<>();
    for (int rank = 0; rank < order.layout().length(); rank++) {
      workers[rank] = workers[rank] == null ? Worker.start(rank) : workers[rank];
      workers[rank].tell(order);
      ranks.add(workers[rank]);
    }
    List<String> outcomes = new ArrayList<>();
    for (Worker worker : List.copyOf(ranks)) {
      String line = worker.hear();
      // A mismatch may overtake a slow rank.
      if (!line.equals("running")) {
        outcomes.add(line);
        ranks.remove(worker);
      }
    }
    Thread.sleep(new Random(order.seed()).nextInt(60));
    long harmed = System.nanoTime();
    harm(order, ranks);
    for (Worker worker : ranks) {
      outcomes.add(worker.hear());
    }
    if (order.fault() == Fault.CUT) {
      Signals.shell("ip link set port1 master switch");
    }
    judge(order, outcomes, harmed);
    assertThat(Path.of("/dev/shm")).isEmptyDirectory();
    counts.merge(order.fault(), 1, Integer::sum);
    workloads.merge(order.workload(), 1, Integer::sum);
    joiners += order.joiners();
  }

  private void harm(Order order, List<Worker> ranks) throws Exception {
    Worker victim = workers[order.victim()];
    switch (order.fault()) {
      case KILL -> {
        victim.process.destroyForcibly();
        ranks.remove(victim);
        workers[order.victim()] = order.joiners() == 0 ? null : replace(order);
      }
      case MISMATCH, THROW -> {}
      case PAUSE, SUSPEND, STOP -> {
        List<Worker> stopped = order.fault() == Fault.SUSPEND ? ranks : List.of(victim);
        String pids = stopped.stream().map(each -> "" + each.process.pid()).collect(joining(" "));
        double seconds = order.fault() == Fault.PAUSE ? 0.4 : 2.5;
        Signals.shell("kill -STOP %s; sleep %s; kill -CONT %1$s".formatted(pids, seconds));
        for (Worker worker : order.fault().isHarmless() ? ranks : List.<Worker>of()) {
          worker.tell("stop");
        }
      }
      case CUT -> Signals.shell("ip link set port1 nomaster");
    }
  }

  private static Worker replace(Order order) throws Exception {
    if (order.joiners() == 2) {
      Worker doomed = Worker.start(order.victim());
      doomed.tell("doom " + order);
      assertThat(doomed.hear()).isEqualTo("asking");
      Thread.sleep(new Random(order.seed() * 31L).nextInt(1200));
      doomed.process.destroyForcibly().waitFor();
    }
    Worker joiner = Worker.start(order.victim());
    joiner.tell("join " + order);
    assertThat(List.of(joiner.hear(), joiner.hear())).containsExactly("asking", "joined");
    return joiner;
  }

  private void judge(Order order, List<String> outcomes, long harmed) {
    String expected =
        switch (order.fault()) {
          case KILL ->
              "\\d+ .*RankFailedException: .*rank " + order.victim() + "( \\(| of the job).*";
          case MISMATCH -> "\\d+ .*MismatchException: .*";
          case THROW -> "\\d+ .*ArithmeticException.*";
          case PAUSE, SUSPEND -> "done";
          case STOP, CUT -> "\\d+ .*RankFailedException: .*has heard nothing from.*";
        };
    boolean isPlain = order.workload() != Workload.GROUPS;
    // In another group, or after an exception, a rank may see only what the fault did to a peer.
    String allowed =
        order.fault().isHarmless() || (isPlain && order.fault() != Fault.THROW)
            ? expected
            : expected
                + "|\\d+ io.jccl.\\w+Exception: .*(aborted|close|interrupted|wait for each other).*";
    assertThat(outcomes)
        .anyMatch(outcome -> outcome.matches(expected))
        .allMatch(outcome -> outcome.matches(allowed), allowed);
    if (order.fault() == Fault.KILL) {
      long last =
          outcomes.stream().mapToLong(o -> Long.parseLong(o.split(" ")[0])).max().orElseThrow();
      killMillis
          .computeIfAbsent(order.workload(), _ -> new ArrayList<>())
          .add((last - harmed) / 1e6);
    }
  }

  private void conclude() throws Exception {
    for (Worker worker : IntStream.range(0, RANKS).mapToObj(rank -> workers[rank]).toList()) {
      if (worker != null) {
        worker.process.getOutputStream().close();
        assertThat(worker.process.waitFor(DEADLINE_SECONDS, SECONDS)).isTrue();
        assertThat(worker.process.exitValue()).isZero();
      }
    }
    assertThat(ProcessHandle.current().descendants().filter(ProcessHandle::isAlive)).isEmpty();
    IO.println(counts);
    IO.println(workloads);
    IO.println(joiners + " joiners");
    killMillis.forEach(
        (workload, millis) -> {
          List<Double> sorted = millis.stream().sorted().toList();
          IO.println(
              "%s, from a kill to the last exception: median %.0f ms, worst %.0f ms"
                  .formatted(workload, sorted.get(sorted.size() / 2), sorted.getLast()));
          assertThat(sorted.getLast()).isLessThan(workload == Workload.GROUPS ? 5000 : 2000);
        });
  }
}
