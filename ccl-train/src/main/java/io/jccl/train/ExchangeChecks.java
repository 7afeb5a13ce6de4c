package io.jccl.train;

import static io.jccl.spi.CollectiveCheck.require;

import io.jccl.Buffer;
import io.jccl.DataType;

/**
 * Checks the arguments of a routing's exchanges on one rank. Each method throws an {@link
 * IllegalArgumentException}, or describes what must be alike on all ranks.
 */
record ExchangeChecks(RowExchange exchange, int tokenCount, int topK, long rowCount) {
  String dispatch(
      long width, Buffer tokens, Buffer rows, long sideWidth, Buffer side, Buffer sideRows) {
    exchange.requireApart(rows, side, sideRows);
    exchange.requireApart(sideRows, tokens);
    return dispatch(width, tokens, rows) + "\nside " + dispatch(sideWidth, side, sideRows);
  }

  String dispatch(long width, Buffer tokens, Buffer rows) {
    requireTokens(width, tokens, false);
    requireRows(width, rows, tokens, true, "the output");
    require(
        rows.type().equals(tokens.type()),
        "tokens of %s cannot become rows of %s.",
        tokens.type(),
        rows.type());
    exchange.requireApart(rows, tokens);
    return describe(width, tokens);
  }

  String combine(long width, Buffer rows, Buffer weights, Buffer output) {
    requireSlots(weights, output, false, "the weights");
    exchange.requireApart(output, weights);
    return sum(width, rows, output);
  }

  String combineBackward(
      long width,
      Buffer rows,
      Buffer weights,
      Buffer outputGradient,
      Buffer rowGradients,
      Buffer weightGradients) {
    requireRows(width, requireFloats(rows), outputGradient, false, "the rows");
    requireSlots(weights, outputGradient, false, "the weights");
    requireSlots(weightGradients, outputGradient, true, "the weights' gradients");
    exchange.requireApart(rowGradients, rows, weights, weightGradients);
    exchange.requireApart(weightGradients, rows, weights, outputGradient);
    return dispatch(width, requireFloats(outputGradient), rowGradients);
  }

  String sum(long width, Buffer rows, Buffer output) {
    requireTokens(width, requireFloats(output), true);
    requireRows(width, requireFloats(rows), output, false, "the rows");
    exchange.requireApart(output, rows);
    return describe(width, rows);
  }

  private static String describe(long width, Buffer travelling) {
    return "rows of %s x %s%s"
        .formatted(width, travelling.type(), travelling.isOnDevice() ? " on the GPU" : "");
  }

  private void requireTokens(long width, Buffer buffer, boolean written) {
    require(width > 0 && width <= Integer.MAX_VALUE, "a row cannot have %s elements.", width);
    require(
        buffer.count() == tokenCount * width,
        "%s tokens of width %s need exactly %s elements, not %s.",
        tokenCount,
        width,
        tokenCount * width,
        buffer);
    exchange.requireUsable(buffer, written);
  }

  private void requireRows(long width, Buffer buffer, Buffer beside, boolean written, String name) {
    require(
        buffer.count() >= rowCount * width,
        "%s must hold %s rows of width %s, which is %s elements, not %s.",
        name,
        rowCount,
        width,
        rowCount * width,
        buffer);
    requireBeside(buffer, beside, written, name);
  }

  private void requireSlots(Buffer buffer, Buffer beside, boolean written, String name) {
    int count = tokenCount * topK;
    require(
        buffer.type().equals(DataType.FLOAT32) && buffer.count() == count,
        "%s must be %s x FLOAT32, not %s.",
        name,
        count,
        buffer);
    requireBeside(buffer, beside, written, name);
  }

  private void requireBeside(Buffer buffer, Buffer other, boolean written, String name) {
    require(
        buffer.isOnDevice() == other.isOnDevice(),
        "%s, %s, must be in the same place as %s.",
        name,
        buffer,
        other);
    exchange.requireUsable(buffer, written);
  }

  private static Buffer requireFloats(Buffer buffer) {
    require(
        buffer.type().isFloatingPoint() && buffer.type().byteSize() <= Float.BYTES,
        "sums are for FLOAT32 and narrower floats, not for %s.",
        buffer);
    return buffer;
  }
}
