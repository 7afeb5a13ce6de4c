package io.jccl.cli;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * Reads an option such as 8, 64K, 1.5M or 1GiB. Every unit is a power of 1024, as in nccl-tests.
 */
final class ByteSize implements ITypeConverter<Long> {
  private static final String UNITS = "KMGT";
  private static final Pattern SIZE =
      Pattern.compile("(\\d+(?:\\.\\d+)?)(?:([" + UNITS + "])(?:I?B)?|B)?");

  @Override
  public Long convert(String text) {
    Matcher size = SIZE.matcher(text.toUpperCase(Locale.ROOT));
    if (!size.matches()) {
      throw new TypeConversionException("'" + text + "' is not a size such as 8, 64K, 3M or 1GiB.");
    }
    int power = size.group(2) == null ? 0 : UNITS.indexOf(size.group(2)) + 1;
    try {
      BigDecimal bytes = new BigDecimal(size.group(1)).multiply(BigDecimal.TWO.pow(10 * power));
      return bytes.toBigInteger().longValueExact();
    } catch (ArithmeticException _) {
      throw new TypeConversionException("'" + text + "' is too large a size.");
    }
  }
}
