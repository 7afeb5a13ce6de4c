package io.jccl.cli.explain;

import io.jccl.Collective;
import io.jccl.cli.perf.Names;
import io.jccl.selector.AlgorithmOverride;
import io.jccl.selector.CostModel;
import io.jccl.selector.Profile;
import io.jccl.selector.SelectionKey;
import io.jccl.selector.Selector;
import io.jccl.selector.Widths;
import io.jccl.spi.BuiltInType;
import io.jccl.topology.Hardware;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code jccl explain}. */
@Command(
    name = "explain",
    description = "Show which algorithm a call would get, and why.",
    sortOptions = false,
    sortSynopsis = false)
public final class ExplainCommand implements Callable<Integer> {
  private static final String ALL_TO_ALL_V = "alltoallv";
  private static final int CHEAPEST = 5;

  @Spec CommandSpec spec = CommandSpec.create();

  @Parameters(paramLabel = "OP", description = "A collective, such as allreduce or alltoallv.")
  String operation = "";

  @Option(
      names = "--bytes",
      paramLabel = "SIZE",
      description = "The size of the call's largest buffer, such as 8, 64K or 1GiB.")
  @Nullable Long bytes;

  @Option(
      names = "--nodes",
      paramLabel = "K",
      description = "The number of nodes, or the ranks on each, such as 3,2. Default: 1.")
  String nodes = "1";

  @Option(
      names = "--per-node",
      paramLabel = "G",
      description = "The ranks on each node. Default: one for each GPU, or 1.")
  @Nullable Integer perNode;

  @Option(names = "--per-pod", paramLabel = "N", description = "The nodes in each pod.")
  int perPod;

  @Option(
      names = "--topology",
      paramLabel = "FILE",
      description = {
        "hwloc or NCCL XML of one node.",
        "Default: JCCL_TOPO_FILE, or shared memory and plain Ethernet."
      })
  @Nullable Path topology;

  @Option(
      names = {"-d", "--type"},
      paramLabel = "TYPE",
      description = "The elements' type, as for perf. Default: float.")
  String type = "float";

  @Option(names = "--strict", description = "Reduce in rank order, as JCCL_DETERMINISTIC=strict.")
  boolean strict;

  @Option(names = "--all", description = "Show all candidates, and not only the five cheapest.")
  boolean all;

  @Option(
      names = "--simulate",
      arity = "0..1",
      fallbackValue = "5",
      paramLabel = "N",
      description = "Also simulate the best N candidates' schedules; 5 if N is left out.")
  int simulated;

  @Option(
      names = "--svg",
      paramLabel = "OUT",
      description = "Draw the winners for all sizes, on up to K nodes, into this file.")
  @Nullable Path svg;

  Environment environment = new Environment(System.getenv());

  ExplainCommand() {}

  @Override
  public Integer call() {
    SelectionKey key = key();
    if (bytes == null && svg == null && key.collective() != Collective.BARRIER) {
      throw new IllegalArgumentException("Give the call's size, such as --bytes 64M.");
    }
    if (simulated < 0) {
      throw new IllegalArgumentException("--simulate cannot be " + simulated + ".");
    }
    Hardware hardware = topology != null ? Hardware.read(topology) : environment.hardware();
    Cluster cluster = Cluster.of(nodes, perNode, perPod, hardware);
    Profile profile = environment.profile();
    long scratch = environment.scratchBytes();
    Function<Cluster, Selector> selectorOn =
        machines -> new Selector(new CostModel(machines.topology(), profile, scratch), key);
    if (svg != null) {
      write(svg, WinnerMap.draw(key.collective(), cluster, selectorOn));
    }
    if (bytes != null || svg == null) {
      long size = bytes == null || key.collective() == Collective.BARRIER ? 0 : bytes;
      PrintWriter out = spec.commandLine().getOut();
      out.println(cluster.describe());
      hardware.notes().forEach(note -> out.println("Note: " + note));
      out.println(
          selectorOn
              .apply(cluster)
              .explain(size)
              .report(all ? Integer.MAX_VALUE : CHEAPEST, simulated));
      out.flush();
    }
    return ExitCode.OK;
  }

  private SelectionKey key() {
    Map<String, Collective> known = new LinkedHashMap<>();
    for (Collective collective : Collective.values()) {
      known.put(plain(collective.toString()), collective);
    }
    known.put(ALL_TO_ALL_V, Collective.ALL_TO_ALL);
    Collective collective = known.get(plain(operation));
    if (collective == null) {
      throw new IllegalArgumentException(
          "OP is one of %s; not '%s'.".formatted(String.join(", ", known.keySet()), operation));
    }
    List<BuiltInType> types = Names.types(type);
    if (types.size() > 1) {
      throw new IllegalArgumentException("explain takes one type, not all.");
    }
    return new SelectionKey(
        collective,
        Widths.of(collective, types.getFirst()),
        environment.overrides().overrideFor(collective).orElse(AlgorithmOverride.NONE),
        environment.isStrict() || strict,
        plain(operation).equals(ALL_TO_ALL_V));
  }

  private static String plain(String name) {
    return name.replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
  }

  private static void write(Path target, String picture) {
    try {
      Files.writeString(target, picture);
    } catch (IOException e) {
      String cause = e instanceof NoSuchFileException ? "its folder does not exist" : e.toString();
      throw new IllegalArgumentException(
          "Cannot write the picture " + target + ": " + cause + ".", e);
    }
  }
}
