package io.jccl.cli.launch;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The cores that ranks may be pinned to.
 *
 * @param threads for each core, those of its hardware threads that the launcher may use
 */
record Cores(List<List<Integer>> threads) {
  private static final String ALLOWED = "Cpus_allowed_list:";

  static Cores allowed() throws IOException {
    List<Integer> online = parse(Files.readString(Path.of("/sys/devices/system/cpu/online")));
    Map<String, List<Integer>> cores = new LinkedHashMap<>();
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      if (line.startsWith(ALLOWED)) {
        for (int cpu : parse(line.substring(ALLOWED.length()))) {
          if (online.contains(cpu)) {
            cores.computeIfAbsent(coreOf(cpu), _ -> new ArrayList<>()).add(cpu);
          }
        }
      }
    }
    return new Cores(List.copyOf(cores.values()));
  }

  /** Reads the kernel's notation, such as 0-3,8. */
  static List<Integer> parse(String list) {
    List<Integer> cpus = new ArrayList<>();
    for (String range : list.strip().split(",", -1)) {
      String[] ends = range.split("-", -1);
      IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
          .forEach(cpus::add);
    }
    return cpus;
  }

  private static String coreOf(int cpu) throws IOException {
    Path siblings = Path.of("/sys/devices/system/cpu/cpu" + cpu, "topology/thread_siblings_list");
    return Files.exists(siblings) ? Files.readString(siblings) : "cpu" + cpu;
  }

  /** Returns a rank's CPUs for taskset: a whole core if there are enough, or else one thread. */
  String cpusOf(int rank, int ranks) {
    List<Integer> core = threads.get(rank % threads.size());
    return ranks <= threads.size()
        ? core.stream().map(String::valueOf).collect(joining(","))
        : core.get(rank / threads.size() % core.size()).toString();
  }
}
