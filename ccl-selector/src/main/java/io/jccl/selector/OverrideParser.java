package io.jccl.selector;

import io.jccl.Collective;
import io.jccl.algorithms.plan.Plan;
import io.jccl.algorithms.plan.Plans;
import io.jccl.spi.Spelling;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Parses the grammar of {@code JCCL_ALGO}.
 *
 * <pre>
 * value  = choice | op "=" choice { "/" op "=" choice }
 * choice = name | level ":" name { ";" level ":" name }
 * </pre>
 */
final class OverrideParser {
  static final List<Collective> OPERATIONS =
      List.of(
          Collective.ALL_REDUCE,
          Collective.ALL_GATHER,
          Collective.REDUCE_SCATTER,
          Collective.BROADCAST,
          Collective.REDUCE,
          Collective.SCATTER,
          Collective.GATHER,
          Collective.ALL_TO_ALL);

  private static final int MAX_LENGTH = 4096;
  private static final String SEPARATORS = "=:;/";
  private static final char END = 0;

  private final String text;
  private final String source;
  private int at;
  private int end;

  /** A collective, or a variant of it that has its plans and yields to it. */
  private record Operation(String name, Collective collective) {
    boolean isOwnName() {
      return name.equals(Overrides.nameOf(collective));
    }
  }

  OverrideParser(String text, String source) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException(
          "%s is %s characters long; the limit is %s."
              .formatted(source, text.length(), MAX_LENGTH));
    }
    this.text = text;
    this.source = source;
    this.end = text.length();
  }

  /** Parses the value; a choice that names no operation is for the given ones. */
  Overrides parse(List<Collective> unnamed) {
    trim();
    Map<Collective, AlgorithmOverride> byCollective = new EnumMap<>(Collective.class);
    if (at == end) {
      return Overrides.NONE;
    }
    if (separatorAfterWord() != '=') {
      AlgorithmOverride override = choice();
      unnamed.forEach(collective -> byCollective.put(collective, override));
    } else {
      Set<String> given = new HashSet<>();
      do {
        int start = startOfWord();
        Operation operation = word("an operation", operations());
        expect('=');
        AlgorithmOverride choice = choice();
        if (!given.add(operation.name)) {
          throw refusal(start, operation.name + " is given twice");
        }
        if (operation.isOwnName() || !byCollective.containsKey(operation.collective)) {
          byCollective.put(operation.collective, choice);
        }
      } while (skip('/'));
    }
    if (peek() != END) {
      throw refusal(at, "'%c' is out of place".formatted(peek()));
    }
    return new Overrides(byCollective);
  }

  private AlgorithmOverride choice() {
    if (separatorAfterWord() != ':') {
      AlgorithmOverride override = AlgorithmOverride.everywhere(word("an algorithm", names()));
      skip(';');
      return override;
    }
    List<String> names = new ArrayList<>(AlgorithmOverride.NONE.names());
    boolean[] given = new boolean[names.size()];
    do {
      int start = startOfWord();
      int level = word("a level", levels());
      expect(':');
      names.set(level, word("an algorithm", names()));
      if (given[level]) {
        throw refusal(start, "level" + level + " is given twice");
      }
      given[level] = true;
    } while (skip(';') && peek() != '/');
    return names.equals(AlgorithmOverride.NONE.names())
        ? AlgorithmOverride.NONE
        : new AlgorithmOverride(List.copyOf(names), false);
  }

  /** Drops surrounding spaces and quotes, and trailing separators. */
  private void trim() {
    boolean quoted = true;
    while (quoted) {
      while (peek() != END && isIn(" \t\r\n;/", end - 1)) {
        end--;
      }
      quoted = end - at >= 2 && isIn("\"'", at) && text.charAt(end - 1) == text.charAt(at);
      if (quoted) {
        at++;
        end--;
      }
    }
  }

  private <T> T word(String kind, Map<String, T> known) {
    int start = startOfWord();
    at = endOfWord();
    String word = text.substring(start, at).replaceAll("\\s", "");
    for (Map.Entry<String, T> entry : known.entrySet()) {
      if (entry.getKey().equalsIgnoreCase(word)) {
        return entry.getValue();
      }
    }
    String problem =
        word.isEmpty()
            ? kind + " is missing"
            : "'%s' is not %s; the nearest is '%s'"
                .formatted(word, kind, Spelling.nearest(word, known.keySet()));
    throw refusal(start, problem + ". Valid here: " + String.join(", ", known.keySet()));
  }

  private int startOfWord() {
    peek();
    return at;
  }

  private int endOfWord() {
    int index = at;
    while (index < end && !isIn(SEPARATORS, index)) {
      index++;
    }
    return index;
  }

  private char separatorAfterWord() {
    return endOfWord() < end ? text.charAt(endOfWord()) : END;
  }

  private char peek() {
    while (at < end && Character.isWhitespace(text.charAt(at))) {
      at++;
    }
    return at < end ? text.charAt(at) : END;
  }

  private boolean skip(char separator) {
    boolean found = peek() == separator;
    at += found ? 1 : 0;
    return found;
  }

  private void expect(char separator) {
    if (!skip(separator)) {
      throw refusal(at, "'%c' is missing".formatted(separator));
    }
  }

  private boolean isIn(String characters, int index) {
    return characters.indexOf(text.charAt(index)) >= 0;
  }

  private IllegalArgumentException refusal(int place, String problem) {
    return new IllegalArgumentException(
        "%s is malformed at character %s: %s.\n    %s\n    %s^"
            .formatted(source, place + 1, problem, text, " ".repeat(place)));
  }

  private static Map<String, Operation> operations() {
    Map<String, Operation> operations = new LinkedHashMap<>();
    for (Collective collective : OPERATIONS) {
      operations.put(
          Overrides.nameOf(collective), new Operation(Overrides.nameOf(collective), collective));
    }
    for (String variant : List.of("alltoallv", "alltoallvc")) {
      operations.put(variant, new Operation(variant, Collective.ALL_TO_ALL));
    }
    return operations;
  }

  private static Map<String, Integer> levels() {
    Map<String, Integer> levels = new LinkedHashMap<>();
    for (int level = 0; level < AlgorithmOverride.NONE.names().size(); level++) {
      levels.put("level" + level, level);
    }
    return levels;
  }

  private static Map<String, String> names() {
    Map<String, String> names = new LinkedHashMap<>();
    names.put(Plan.AUTOMATIC, Plan.AUTOMATIC);
    Plans.names().forEach(name -> names.put(name, name));
    names.put("H-D_R", "RHD");
    names.put("NHR_V1", "NHR");
    names.put("fullmesh", "mesh");
    return names;
  }
}
