package io.jccl.tests.fault;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.fault.ChaosWorker.Order;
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
 * each. Arguments: the first seed, the number of trials, and "host" or "device".
 */
final class Chaos {
  private static final int RANKS = 4;
  private static final int DEADLINE_SECONDS = 30;
  private static final String[] LAYOUTS = {"aabb", "aabb", "aabc", "abcd", "aab", "aa"};

  private final Worker[] workers = new Worker[RANKS];
  private final List<Double> killMillis = new ArrayList<>();
  private final Map<Fault, Integer> counts = new EnumMap<>(Fault.class);

  /** What happens in a trial, and how many of 20 have it. */
  enum Fault {
    KILL(7),
    MISMATCH(6),
    /** A stop that is too short to count. */
    PAUSE(3),
    STOP(2),
    CUT(2);

    private final int share;

    Fault(int share) {
      this.share = share;
    }

    boolean silences() {
      return this == STOP || this == CUT;
    }

    /** Goes round the shares, in a way that a few trials have them all. */
    static Fault ofSeed(int seed) {
      int place = seed * 9 % 20;
      for (Fault fault : values()) {
        place -= fault.share;
        if (place < 0) {
          return fault;
        }
      }
      throw new AssertionError(seed);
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

    void signal(String name) {
      Signals.shell("kill -" + name + " " + process.pid());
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
    return new Order(seed, layout, network, fault, random.nextInt(layout.length()), onDevice);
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
  }

  private void harm(Order order, List<Worker> ranks) throws Exception {
    Worker victim = workers[order.victim()];
    switch (order.fault()) {
      case KILL -> {
        victim.process.destroyForcibly();
        ranks.remove(victim);
        workers[order.victim()] = null;
      }
      case MISMATCH -> {}
      case PAUSE, STOP -> {
        victim.signal("STOP");
        Thread.sleep(order.fault() == Fault.PAUSE ? 400 : 2500);
        victim.signal("CONT");
        for (Worker worker : order.fault() == Fault.PAUSE ? ranks : List.<Worker>of()) {
          worker.tell("stop");
        }
      }
      case CUT -> Signals.shell("ip link set port1 nomaster");
    }
  }

  private void judge(Order order, List<String> outcomes, long harmed) {
    String expected =
        switch (order.fault()) {
          case KILL -> "\\d+ .*RankFailedException: .*rank " + order.victim() + " \\(.*";
          case MISMATCH -> "\\d+ .*MismatchException: .*";
          case PAUSE -> "done";
          case STOP, CUT -> "\\d+ .*RankFailedException: .*has heard nothing from.*";
        };
    assertThat(outcomes).allMatch(outcome -> outcome.matches(expected), expected);
    if (order.fault() == Fault.KILL) {
      long last =
          outcomes.stream().mapToLong(o -> Long.parseLong(o.split(" ")[0])).max().orElseThrow();
      killMillis.add((last - harmed) / 1e6);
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
    List<Double> sorted = killMillis.stream().sorted().toList();
    IO.println(counts);
    IO.println(
        "from a kill to the last exception: median %.0f ms, worst %.0f ms"
            .formatted(sorted.get(sorted.size() / 2), sorted.getLast()));
    assertThat(sorted.getLast()).isLessThan(2000);
  }
}
