package io.jccl;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Variations on a call, for {@link Collectives#with}. Immutable. All ranks must use the same
 * options for a call, but for the timeout. What is not set follows the communicator's settings.
 */
public final class Options {
  private final Values values;

  private record Values(
      @Nullable String algorithm,
      @Nullable Duration timeout,
      @Nullable Determinism determinism,
      @Nullable DataType wireType,
      boolean roundsEachHop,
      double scale) {}

  private Options(Values values) {
    this.values = values;
  }

  /** Returns a builder with nothing set. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder that starts with these options. */
  public Builder toBuilder() {
    var builder = new Builder();
    builder.algorithm = values.algorithm;
    builder.timeout = values.timeout;
    builder.determinism = values.determinism;
    builder.wireType = values.wireType;
    builder.roundEachHop = values.roundsEachHop;
    builder.scale = values.scale;
    return builder;
  }

  /** Returns what {@link Builder#algorithm} set. */
  public Optional<String> algorithm() {
    return Optional.ofNullable(values.algorithm);
  }

  /** Returns what {@link Builder#timeout} set. */
  public Optional<Duration> timeout() {
    return Optional.ofNullable(values.timeout);
  }

  /** Returns what {@link Builder#determinism} set. */
  public Optional<Determinism> determinism() {
    return Optional.ofNullable(values.determinism);
  }

  /** Returns what {@link Builder#wireType} set. */
  public Optional<DataType> wireType() {
    return Optional.ofNullable(values.wireType);
  }

  /** Returns what {@link Builder#roundEachHop} set. */
  public boolean roundsEachHop() {
    return values.roundsEachHop;
  }

  /** Returns what {@link Builder#scale} set, or 1. */
  public double scale() {
    return values.scale;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Options that && values.equals(that.values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }

  @Override
  public String toString() {
    return "Options" + values.toString().substring("Values".length());
  }

  /** Collects options. Not thread-safe. */
  public static final class Builder {
    private @Nullable String algorithm;
    private @Nullable Duration timeout;
    private @Nullable Determinism determinism;
    private @Nullable DataType wireType;
    private boolean roundEachHop;
    private double scale = 1;

    private Builder() {}

    /**
     * Forces an algorithm, in the grammar of {@code JCCL_ALGO}: {@code "ring"}, say, or {@code
     * "level0:mesh;level1:NHR"}. One that cannot serve a call falls back, with a warning.
     */
    public Builder algorithm(String algorithm) {
      this.algorithm = Objects.requireNonNull(algorithm, "algorithm");
      return this;
    }

    /** Limits how long a call may wait for other ranks. Zero is no limit. */
    public Builder timeout(Duration timeout) {
      if (timeout.isNegative()) {
        throw new IllegalArgumentException("The timeout must not be negative: " + timeout);
      }
      this.timeout = timeout;
      return this;
    }

    /** Sets how far the bits of a reduction are pinned down. */
    public Builder determinism(Determinism determinism) {
      this.determinism = Objects.requireNonNull(determinism, "determinism");
      return this;
    }

    /**
     * Makes reductions of float32 travel as a narrower float, rounded at each hop. Calls that do
     * not reduce move their data unchanged.
     */
    public Builder wireType(DataType wireType) {
      if (!wireType.isFloatingPoint() || wireType.byteSize() >= Float.BYTES) {
        throw new IllegalArgumentException(
            "The wire type must be a float narrower than 32 bits, not " + wireType);
      }
      this.wireType = wireType;
      return this;
    }

    /** Rounds the partial results of narrow floats at each hop: less traffic, more error. */
    public Builder roundEachHop(boolean roundEachHop) {
      this.roundEachHop = roundEachHop;
      return this;
    }

    /** Multiplies the result of a floating-point reduction, before it is rounded. */
    public Builder scale(double scale) {
      if (!Double.isFinite(scale)) {
        throw new IllegalArgumentException("The scale must be finite, not " + scale);
      }
      this.scale = scale;
      return this;
    }

    /** Returns the options set so far. */
    public Options build() {
      return new Options(
          new Values(algorithm, timeout, determinism, wireType, roundEachHop, scale));
    }
  }
}
