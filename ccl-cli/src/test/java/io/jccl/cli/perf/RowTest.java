package io.jccl.cli.perf;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.spi.BuiltInOp;
import io.jccl.spi.BuiltInType;
import java.util.OptionalLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowTest {
  @ParameterizedTest
  @CsvSource({
    "ALL_REDUCE,     1000 250 float sum -1 1.000 1.000 1.500",
    "REDUCE,         1000 250 float sum 2 1.000 1.000 1.000",
    "BROADCAST,      1000 250 float none 2 1.000 1.000 1.000",
    "SCAN,           1000 250 float sum -1 1.000 1.000 1.000",
    "ALL_GATHER,     960 60 float none -1 1.000 0.960 0.720",
    "REDUCE_SCATTER, 960 60 float sum -1 1.000 0.960 0.720",
    "GATHER,         960 60 float none 2 1.000 0.960 0.720",
    "SCATTER,        960 60 float none 2 1.000 0.960 0.720",
    "ALL_TO_ALL,     960 60 float none -1 1.000 0.960 0.720",
    "ALL_TO_ALL_V,   960 60 float none -1 1.000 0.960 0.720",
    "SEND_RECV,      1000 250 float none -1 1.000 1.000 1.000"
  })
  void followsTheSizesAndFactorsOfNcclTests(MeasuredCollective operation, String expected) {
    Call call = Call.ofSize(operation, BuiltInType.FLOAT32, BuiltInOp.SUM, 2, 4, 1000);
    var microsecond = new Row.Result(1e-6, OptionalLong.of(0));
    var unchecked = new Row.Result(2e-6, OptionalLong.empty());
    assertThat(String.join(" ", new Row(call, microsecond, unchecked, "ring").cells()))
        .startsWith(expected + " 0 2.000 ")
        .endsWith(" N/A ring");
  }
}
