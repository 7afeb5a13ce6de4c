package io.jccl.runtime.bootstrap;

import io.jccl.runtime.transport.socket.Message;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Says how ranks differ in the settings that they must share. */
final class SettingsDifferences {
  /** Two tuning profiles may differ in every key. */
  private static final int MOST = 8;

  static final String UNSET = "not set";

  private SettingsDifferences() {}

  static byte[] encode(Map<String, String> settings) {
    return new Message()
        .list(settings.entrySet(), (out, each) -> out.text(each.getKey()).text(each.getValue()))
        .toBytes();
  }

  static Map<String, String> decode(byte[] bytes) {
    Map<String, String> settings = new TreeMap<>();
    new Message.Reader(bytes)
        .list(in -> Map.entry(in.text(), in.text()))
        .forEach(each -> settings.put(each.getKey(), each.getValue()));
    return settings;
  }

  /** Returns the keys whose values differ, those of the first map first. */
  static Stream<String> keysThatDiffer(Map<String, String> first, Map<String, String> second) {
    return Stream.concat(first.keySet().stream(), second.keySet().stream())
        .filter(key -> !Objects.equals(first.get(key), second.get(key)));
  }

  /** Returns sentences on each setting in which one of some ranks differs from rank 0. */
  static String describe(List<byte[]> encoded, List<Integer> ranks, IntFunction<String> nameOf) {
    Map<String, String> first = decode(encoded.getFirst());
    SortedMap<String, String> sentences = new TreeMap<>();
    for (int rank : ranks) {
      Map<String, String> other = decode(encoded.get(rank));
      for (String key : keysThatDiffer(first, other).toList()) {
        String expected = first.getOrDefault(key, UNSET);
        String found = other.getOrDefault(key, UNSET);
        sentences.putIfAbsent(
            key,
            "%s is %s on %s but %s on %s. It must be the same on all ranks."
                .formatted(key, expected, nameOf.apply(0), found, nameOf.apply(rank)));
      }
    }
    return sentences.values().stream().limit(MOST).collect(Collectors.joining(" "));
  }
}
