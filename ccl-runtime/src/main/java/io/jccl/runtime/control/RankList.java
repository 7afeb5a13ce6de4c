package io.jccl.runtime.control;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Function;

/** Names several ranks in a message. */
public final class RankList {
  private static final int MOST_NAMED = 8;
  private static final int MOST_GROUPS = 16;

  private RankList() {}

  /** Returns clauses such as "rank 0 is in no call; ranks 1 and 2 are closing". */
  static String byActivity(SortedMap<Integer, String> activities) {
    Map<String, List<Integer>> groups = new LinkedHashMap<>();
    activities.forEach(
        (rank, activity) -> groups.computeIfAbsent(activity, _ -> new ArrayList<>()).add(rank));
    return groups.entrySet().stream()
        .limit(MOST_GROUPS)
        .map(
            group ->
                (group.getValue().size() == 1 ? "rank %s is %s" : "ranks %s are %s")
                    .formatted(of(group.getValue(), String::valueOf), group.getKey()))
        .collect(joining("; ", "", groups.size() > MOST_GROUPS ? "; and so on" : ""));
  }

  /** Returns "a", "a and b", "a, b and c", or the first few and how many more. */
  public static String of(List<Integer> ranks, Function<Integer, String> nameOf) {
    List<String> names = ranks.stream().limit(MOST_NAMED).map(nameOf).toList();
    if (ranks.size() > MOST_NAMED) {
      return String.join(", ", names) + " and " + (ranks.size() - MOST_NAMED) + " more";
    }
    return names.size() == 1
        ? names.getFirst()
        : String.join(", ", names.subList(0, names.size() - 1)) + " and " + names.getLast();
  }
}
