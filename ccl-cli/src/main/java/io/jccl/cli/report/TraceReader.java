package io.jccl.cli.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.MalformedJsonException;
import io.jccl.algorithms.schedule.Blocks;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Reads a timeline of version 1, one event at a time, and matches the ranks' spans. */
final class TraceReader {
  private static final int VERSION = 1;

  private final Path file;
  private final TreeMap<Integer, String> hosts = new TreeMap<>();
  private final Map<List<Long>, Members> byTrack = new HashMap<>();
  private final Map<Object, Members> communicators = new LinkedHashMap<>();
  private final Map<List<Object>, Integer> namesakes = new HashMap<>();
  private final Map<String, String> words = new HashMap<>();
  private final List<String> notes = new ArrayList<>();
  private long events;
  private boolean hasDropped;

  /** A communicator's ranks, and their spans by the call's number. */
  private static final class Members {
    final Set<Integer> ranks = new HashSet<>();
    final Map<Long, List<Span>> calls = new TreeMap<>();
    long statedSize;
  }

  private TraceReader(Path file) {
    this.file = file;
  }

  /** Throws an IllegalArgumentException that names the file and the cause, if it is no timeline. */
  static Trace read(Path file) throws IOException {
    if (!Files.exists(file) || Files.isDirectory(file)) {
      throw new IllegalArgumentException("There is no file " + file.toAbsolutePath() + ".");
    }
    var reader = new TraceReader(file);
    try (var json = new JsonReader(new InputStreamReader(Files.newInputStream(file), UTF_8))) {
      reader.readAll(json);
    }
    return reader.finish();
  }

  private void readAll(JsonReader json) throws IOException {
    try {
      json.beginArray();
      while (json.hasNext()) {
        take(JsonParser.parseReader(json).getAsJsonObject());
        events++;
      }
      json.endArray();
      if (json.peek() != JsonToken.END_DOCUMENT) {
        throw new MalformedJsonException("more follows");
      }
    } catch (EOFException
        | MalformedJsonException
        | JsonParseException
        | IllegalStateException
        | UnsupportedOperationException
        | NumberFormatException
        | ArithmeticException _) {
      // A file that was copied while the job ran still tells of the time before.
      notes.add(
          "The file is cut short or damaged after event " + events + ", and read up to there.");
    }
    if (events == 0) {
      throw notATimeline();
    }
  }

  private void take(JsonObject event) {
    String name = field(event, "name").getAsString();
    JsonObject arguments = field(event, "args").getAsJsonObject();
    if (events == 0) {
      requireHeader(name, arguments);
      return;
    }
    int rank = field(event, "pid").getAsInt();
    if (rank < 0 || rank >= Blocks.MAX_RANKS) {
      throw new JsonParseException("no rank");
    }
    List<Long> track = List.of((long) rank, field(event, "tid").getAsLong());
    hosts.putIfAbsent(rank, "");
    if (name.equals("process_name")) {
      hosts.put(rank, optional(arguments, "host").map(JsonElement::getAsString).orElse(""));
    } else if (name.equals("thread_name")) {
      byTrack.computeIfAbsent(track, _ -> join(rank, arguments));
    } else if (arguments.has("call") && field(arguments, "succeeded").getAsBoolean()) {
      Optional.ofNullable(byTrack.get(track))
          .orElseThrow(() -> new JsonParseException("no track"))
          .calls
          .computeIfAbsent(field(arguments, "call").getAsLong(), _ -> new ArrayList<>())
          .add(spanOf(rank, name, event, arguments));
    }
    hasDropped |= name.endsWith("spans were dropped");
  }

  private void requireHeader(String name, JsonObject arguments) {
    if (!name.equals("jccl_trace")) {
      throw notATimeline();
    }
    int version = field(arguments, "version").getAsInt();
    if (version != VERSION) {
      throw new IllegalArgumentException(
          "%s is a timeline of version %s, and this JCCL reads version %s. Use a later one."
              .formatted(file, version, VERSION));
    }
  }

  /** Without an id, a rank's nth communicator of some name is taken for the others' nth. */
  private Members join(int rank, JsonObject label) {
    String name = field(label, "name").getAsString();
    Object key =
        label.has("communicator")
            ? field(label, "communicator").getAsLong()
            : List.of(name, namesakes.merge(List.of(rank, name), 1, Integer::sum));
    Members members = communicators.computeIfAbsent(key, _ -> new Members());
    members.ranks.add(rank);
    members.statedSize = optional(label, "ranks").map(JsonElement::getAsLong).orElse(0L);
    return members;
  }

  private Span spanOf(int rank, String name, JsonObject event, JsonObject arguments) {
    long start = nanosOf(field(event, "ts"));
    return new Span(
        rank,
        words.computeIfAbsent(name, word -> word),
        field(arguments, "bytes").getAsLong(),
        words.computeIfAbsent(field(arguments, "algorithm").getAsString(), word -> word),
        optional(arguments, "device").map(JsonElement::getAsBoolean).orElse(false),
        optional(arguments, "modelNanos").map(JsonElement::getAsLong).orElse(0L),
        start,
        start + nanosOf(field(event, "dur")));
  }

  private Trace finish() {
    List<MatchedCall> calls = new ArrayList<>();
    long incomplete = 0;
    for (Members members : communicators.values()) {
      for (List<Span> spans : members.calls.values()) {
        if (spans.size() == Math.max(members.statedSize, members.ranks.size())) {
          calls.add(new MatchedCall(spans));
        } else {
          incomplete++;
        }
      }
    }
    if (hasDropped) {
      notes.add("Calls came faster than the timeline could take them, so some are missing.");
    }
    if (incomplete > 0) {
      notes.add("Calls that not all their ranks recorded are left out: " + incomplete + ".");
    }
    int size = hosts.isEmpty() ? 1 : hosts.lastKey() + 1;
    return new Trace(
        IntStream.range(0, size).mapToObj(rank -> hosts.getOrDefault(rank, "")).toList(),
        calls,
        notes);
  }

  private IllegalArgumentException notATimeline() {
    return new IllegalArgumentException(
        file
            + " is not a JCCL timeline: a JSON array, in UTF-8 and not compressed, that begins with"
            + " the event jccl_trace. Run a job with JCCL_TRACE_FILE to get one.");
  }

  /** A double would round away a part of a microsecond. */
  private static long nanosOf(JsonElement micros) {
    return micros.getAsBigDecimal().movePointRight(3).longValue();
  }

  private static JsonElement field(JsonObject object, String name) {
    return optional(object, name).orElseThrow(() -> new JsonParseException("no " + name));
  }

  private static Optional<JsonElement> optional(JsonObject object, String name) {
    return Optional.ofNullable(object.get(name));
  }
}
