package io.jccl.cli.info;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.jccl.Communicator;
import io.jccl.cli.info.LinkCheck.Link;
import io.jccl.cli.text.Table;
import io.jccl.parallel.Codec;
import io.jccl.parallel.Values;
import io.jccl.runtime.info.Facility;
import io.jccl.runtime.info.Placed;
import io.jccl.runtime.info.Placed.Placement;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** What {@code jccl info} does on every rank of a job. */
final class JobCheck {
  private static final int MOST_ROWS = 32;

  private static final Pattern SETTINGS = Pattern.compile("([JHN]CCL|UCX|CUDA)_.*");

  /** These are meant to differ, or not to be shown. */
  private static final Pattern PRIVATE =
      Pattern.compile(".*_(RANK|NODE_ID|POD_ID|IF_IP|CUDA_DEVICE|VISIBLE_DEVICES|SECRET.*)");

  private final Communicator comm;
  private final PrintWriter out;
  private final Values<String> texts;
  private List<String> hosts = List.of();

  JobCheck(Communicator comm, PrintWriter out) {
    this.comm = comm;
    this.out = out;
    this.texts = Values.of(comm, Codec.STRING);
  }

  /** Returns whether no link is slow. */
  boolean run(boolean showsAll) {
    showRanks(showsAll ? Integer.MAX_VALUE : MOST_ROWS);
    out.println();
    showDifferences();
    out.flush();
    boolean isSound = showLinks(new LinkCheck(comm).run());
    out.flush();
    return isSound;
  }

  private void showRanks(int most) {
    Placement own = ((Placed) comm).placement();
    hosts = texts.allGather(own.host());
    List<String> gpus = texts.allGather(own.gpu());
    List<String> gpuIds = texts.allGather(own.gpuId());
    List<String> nics = texts.allGather(own.nics());
    String near = comm.localSize() > 1 ? "shared memory" : "";
    String between = near.isEmpty() || own.network().isEmpty() ? "" : "; ";
    List<String> transports = texts.allGather(near + between + own.network());
    out.printf("JCCL %s on %s ranks%n", Facility.version(), comm.size());
    var table = new Table(">rank", "host", ">node", "GPU", "NIC", "transport");
    for (int rank = 0; rank < comm.size(); rank++) {
      String gpu = gpus.get(rank).isEmpty() ? "none" : gpus.get(rank);
      table.add(
          rank, hosts.get(rank), comm.nodeOf(rank), gpu, nics.get(rank), transports.get(rank));
    }
    table.print(out, most);
    ranksBy(gpuIds::get)
        .forEach(
            (id, ranks) -> {
              if (!id.isEmpty() && ranks.size() > 1) {
                out.println("One GPU is shared by " + describe(ranks) + ".");
              }
            });
  }

  private void showDifferences() {
    Map<String, String> own = traits();
    var names = new TreeSet<String>();
    texts
        .allGather(String.join("\n", own.keySet()))
        .forEach(all -> names.addAll(all.lines().toList()));
    boolean agree = true;
    for (String name : names) {
      Map<String, List<Integer>> values =
          ranksBy(texts.allGather(own.getOrDefault(name, "not set"))::get);
      if (values.size() > 1) {
        agree = false;
        out.println(name + " differs:");
        values.forEach((value, ranks) -> out.println("  on " + describe(ranks) + ": " + value));
      }
    }
    if (agree) {
      out.println("Versions and settings are the same on all ranks.");
    }
  }

  private static Map<String, String> traits() {
    Map<String, String> traits = new TreeMap<>(System.getenv());
    traits
        .keySet()
        .removeIf(name -> !SETTINGS.matcher(name).matches() || PRIVATE.matcher(name).matches());
    traits.put("Java", Runtime.version().toString());
    traits.put("Linux", System.getProperty("os.version"));
    for (Facility facility : Facility.probeAll()) {
      // Shared memory's detail is the room left, which always differs.
      boolean varies = facility.works() && facility.name().equals("shm");
      traits.put(facility.name(), varies ? "works" : facility.detail());
    }
    return traits;
  }

  private boolean showLinks(LinkCheck.Result links) {
    if (links.measured() == 0) {
      out.println("There is one node, and so no link to time.");
      return true;
    }
    out.printf(
        "Of %s links between nodes, a good one carries %s, and %s much slower.%n",
        links.measured(),
        rate(links.reference()),
        switch (links.slow().size()) {
          case 0 -> "none is";
          case 1 -> "this one is";
          default -> "these are";
        });
    for (Link link : links.slow()) {
      out.printf(
          "  SLOW from %s to %s: %s%n",
          describe(List.of(link.from())),
          describe(List.of(link.to())),
          rate(link.bytesPerSecond()));
    }
    List<Integer> common = new ArrayList<>(IntStream.range(0, comm.size()).boxed().toList());
    links.slow().forEach(link -> common.retainAll(List.of(link.from(), link.to())));
    if (common.size() == 1) {
      out.println(
          "All of them end at " + describe(common) + ", so look at its NIC, cable and port.");
    }
    return links.slow().isEmpty();
  }

  private Map<String, List<Integer>> ranksBy(IntFunction<String> value) {
    return IntStream.range(0, comm.size())
        .boxed()
        .collect(groupingBy(value::apply, LinkedHashMap::new, toList()));
  }

  private String describe(Collection<Integer> ranks) {
    int shown = 3;
    return ranks.stream()
            .limit(shown)
            .map(rank -> "rank " + rank + " (" + hosts.get(rank) + ")")
            .collect(joining(", "))
        + (ranks.size() > shown ? " and " + (ranks.size() - shown) + " more" : "");
  }

  private static String rate(double bytesPerSecond) {
    return String.format(Locale.ROOT, "%.3f GB/s", bytesPerSecond / 1e9);
  }
}
