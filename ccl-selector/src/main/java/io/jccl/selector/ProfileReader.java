package io.jccl.selector;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.jccl.spi.Spelling;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Reads a {@link Profile}: lines of {@code key = number}, with comments after {@code #}. */
public final class ProfileReader {
  private static final int MAX_BYTES = 1 << 16;
  private static final double LARGEST = 1e12;
  private static final String VERSION_KEY = "version";
  private static final Pattern NUMBER =
      Pattern.compile("\\+?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?");
  private static final List<String> KEYS = List.copyOf(Profile.keys().keySet());

  private final String source;
  private final SortedMap<String, Double> entries = new TreeMap<>();
  private boolean versioned;
  private int line;

  private ProfileReader(String source) {
    this.source = source;
  }

  /**
   * Reads a file.
   *
   * @throws IllegalArgumentException naming the file, the line and the cause
   */
  public static Profile read(Path file) {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException("The tuning profile " + file + " does not exist.", e);
    } catch (IOException e) {
      throw new IllegalArgumentException("Cannot read the tuning profile " + file + ": " + e, e);
    }
    if (bytes.length > MAX_BYTES) {
      throw new IllegalArgumentException(
          "%s is no tuning profile: it is longer than %s bytes.".formatted(file, MAX_BYTES));
    }
    // Bytes 0xFE and 0xFF never occur in UTF-8, and begin either byte-order mark of UTF-16.
    boolean wide = bytes.length > 0 && (bytes[0] & 0xFE) == 0xFE;
    return parse(new String(bytes, wide ? UTF_16 : UTF_8), file.toString());
  }

  static Profile parse(String text, String source) {
    var reader = new ProfileReader(source);
    text.replace("\uFEFF", "").replace('\u00A0', ' ').lines().forEach(reader::readLine);
    if (!reader.versioned) {
      throw new IllegalArgumentException(
          "%s is no tuning profile: it has no line 'version = %s'."
              .formatted(source, Profile.VERSION));
    }
    return new Profile(reader.entries);
  }

  private void readLine(String text) {
    line++;
    String content = text.split("#", -1)[0].strip();
    if (content.isEmpty()) {
      return;
    }
    String[] sides = content.split("=", -1);
    if (sides.length != 2) {
      throw refusal("expected 'key = number', but found '%s'".formatted(content));
    }
    String key = sides[0].strip().toLowerCase(Locale.ROOT);
    if (key.equals(VERSION_KEY)) {
      readVersion(sides[1].strip());
    } else {
      readParameter(key, sides[1].strip());
    }
  }

  private void readVersion(String version) {
    if (number(VERSION_KEY, version) != Profile.VERSION) {
      throw refusal(
          "this JCCL reads version %s, not %s; upgrade it, or run 'jccl tune' again"
              .formatted(Profile.VERSION, version));
    }
    versioned = true;
  }

  private void readParameter(String key, String text) {
    if (!KEYS.contains(key)) {
      throw refusal(
          "'%s' is no key; the nearest is %s".formatted(key, Spelling.nearest(key, KEYS)));
    }
    double value = number(key, text);
    if (key.endsWith(Parameter.CHUNK.key()) && value < 1) {
      throw refusal(key + " must be at least 1");
    }
    if (key.endsWith("_factor") && value == 0) {
      throw refusal(key + " must be above 0");
    }
    if (entries.put(key, value) != null) {
      throw refusal(key + " is given twice");
    }
  }

  private double number(String key, String text) {
    if (!NUMBER.matcher(text).matches() || Double.parseDouble(text) > LARGEST) {
      throw refusal(
          "%s must be a number from 0 to 1e12, such as 0.25, with no unit or comma, not '%s'"
              .formatted(key, text));
    }
    return Double.parseDouble(text);
  }

  private IllegalArgumentException refusal(String cause) {
    return new IllegalArgumentException("%s, line %s: %s.".formatted(source, line, cause));
  }
}
