package io.jccl.bench;

import io.jccl.Collective;
import io.jccl.selector.AlgorithmOverride;
import io.jccl.selector.CostModel;
import io.jccl.selector.Profile;
import io.jccl.selector.SelectionKey;
import io.jccl.selector.Selector;
import io.jccl.topology.CpuSet;
import io.jccl.topology.Level;
import io.jccl.topology.LinkClass;
import io.jccl.topology.Site;
import io.jccl.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Compares the cost model with timings from nccl-tests. The model is given each machine's link
 * classes and data-sheet speeds, and nothing that was derived from the timings.
 */
public final class ModelError {
  private static final long SCRATCH_BYTES = 200 << 20;
  private static final long SMALL = 64 << 10;
  private static final long LARGE = 64 << 20;
  private static final Level UNUSED = new Level(LinkClass.ETHERNET, 0, false, 1);

  /** Speeds are for one direction. */
  private static final List<Machine> MACHINES =
      List.of(
          // Two A100s with 12 NVLinks of 25 GB/s between them.
          new Machine("nc48v4", new Level(LinkClass.NVLINK, 300e9, true, 1), UNUSED),
          // Two such pairs, so that a ring has to cross PCIe 4.0 x16.
          new Machine("nc96v4", new Level(LinkClass.PCIE, 31.5e9, false, 1), UNUSED),
          // A100s on NVSwitches, each with a NIC of 200 Gbit/s.
          new Machine(
              "ndmv4",
              new Level(LinkClass.NVSWITCH, 300e9, false, 1),
              new Level(LinkClass.INFINIBAND, 25e9, false, 8)),
          // H100s with 18 NVLinks to NVSwitches, each with a NIC of 200 Gbit/s that carries TCP.
          new Machine(
              "a3mega",
              new Level(LinkClass.NVSWITCH, 450e9, false, 1),
              new Level(LinkClass.ETHERNET, 25e9, false, 8)));

  /** The links of the machine whose name is part of a file's name. */
  private record Machine(String name, Level inside, Level network) {
    Topology topology(int nodes, int gpus) {
      List<Site> sites = new ArrayList<>();
      for (int rank = 0; rank < nodes * gpus; rank++) {
        int node = rank / gpus;
        int gpu = rank % gpus;
        CpuSet core = CpuSet.range(gpu, gpu + 1);
        sites.add(new Site(node, "", 0, gpu, gpu, core, node, 0, inside, network));
      }
      return Topology.of(sites);
    }
  }

  /** The model's time for a size, over the measured time. */
  private record Ratio(long bytes, double value) {}

  private ModelError() {}

  /** Prints a Markdown table for the CSV files in the folder that is the one argument. */
  public static void main(String[] args) throws IOException {
    if (args.length != 1 || !Files.isDirectory(Path.of(args[0]))) {
      System.err.println("Usage: bench/model-error FOLDER, where FOLDER holds the CSV files.");
      System.exit(2);
    }
    System.out.println("| Run | Up to 64 KiB | Between | From 64 MiB | Mean error | Worst |");
    System.out.println("|---|---|---|---|---|---|");
    try (Stream<Path> files = Files.list(Path.of(args[0]))) {
      for (Path file : files.filter(f -> f.toString().endsWith(".csv")).sorted().toList()) {
        String run = String.valueOf(file.getFileName()).replace(".csv", "");
        Optional<Machine> machine = MACHINES.stream().filter(m -> run.contains(m.name)).findFirst();
        if (machine.isPresent()) {
          System.out.println(summary(run, ratios(file, machine.get())));
        } else {
          System.err.println("Skipped " + file + ": add its machine's links to ModelError.java.");
        }
      }
    }
  }

  private static List<Ratio> ratios(Path file, Machine machine) throws IOException {
    List<List<String>> rows =
        Files.readAllLines(file).stream()
            .filter(line -> !line.isBlank())
            .map(line -> List.of(line.strip().split(",", -1)))
            .toList();
    List<Ratio> ratios = new ArrayList<>();
    for (List<String> cells : rows.stream().skip(1).toList()) {
      var row = new Row(file, rows.getFirst(), cells);
      Topology topology =
          machine.topology(
              Integer.parseInt(row.get("nodes")), Integer.parseInt(row.get("gpus_per_node")));
      var model = new CostModel(topology, Profile.EMPTY, SCRATCH_BYTES);
      var selector = new Selector(model, SelectionKey.of(row.collective(), AlgorithmOverride.NONE));
      long bytes = Long.parseLong(row.get("size_bytes"));
      double measured = Double.parseDouble(row.get("time_us")) * 1e-6;
      ratios.add(new Ratio(bytes, selector.explain(bytes).estimatedSeconds() / measured));
    }
    return ratios;
  }

  private record Row(Path file, List<String> header, List<String> cells) {
    String get(String column) {
      int index = header.indexOf(column);
      if (index < 0 || index >= cells.size()) {
        throw new IllegalArgumentException(file + " has no " + column + " in the row " + cells);
      }
      return cells.get(index);
    }

    Collective collective() {
      String name = get("collective");
      return Arrays.stream(Collective.values())
          .filter(collective -> collective.toString().equalsIgnoreCase(name))
          .findFirst()
          .orElseThrow(() -> new IllegalArgumentException(file + ": no collective is " + name));
    }
  }

  private static String summary(String run, List<Ratio> ratios) {
    double[] errors = ratios.stream().mapToDouble(r -> Math.abs(Math.log(r.value))).toArray();
    return String.format(
        Locale.ROOT,
        "| %s | %.2f | %.2f | %.2f | %.2f× | %.2f× |",
        run,
        geometricMean(ratios.stream().filter(r -> r.bytes <= SMALL)),
        geometricMean(ratios.stream().filter(r -> r.bytes > SMALL && r.bytes < LARGE)),
        geometricMean(ratios.stream().filter(r -> r.bytes >= LARGE)),
        Math.exp(Arrays.stream(errors).average().orElse(Double.NaN)),
        Math.exp(Arrays.stream(errors).max().orElse(Double.NaN)));
  }

  private static double geometricMean(Stream<Ratio> ratios) {
    return Math.exp(ratios.mapToDouble(r -> Math.log(r.value)).average().orElse(Double.NaN));
  }
}
