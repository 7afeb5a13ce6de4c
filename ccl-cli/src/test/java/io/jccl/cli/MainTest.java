package io.jccl.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  private final StringWriter err = new StringWriter();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          rnu                                    | 'rnu'
          run Program                            | --np
          run -n 0 Program                       | at least 1 rank, not 0
          run -n two Program                     | 'two' is not an int
          run -n 2 --nodes 3 Program             | --nodes 3 needs at least 3 ranks
          run -n 4 --nodes 3,2 Program           | adds up to 5 ranks, but the job has 4
          run -n 4 --nodes 4,0 Program           | not '4,0'
          run -n 2 --bind-to socket Program      | 'socket'
          run -n 2 Absent.java                   | Absent.java.
          run -n 2 absent.jar                    | absent.jar.
          run -n 2 -cp nowhere my.Program        | no class my.Program on the class path 'nowhere'
          perf allreduse --np 2                  | OP is one of allreduce, reduce,
          perf allreduce --np 2 -b 1M -e 1K      | -b 1048576 is more than -e 1024
          perf allreduce --np 2 -b 1Q            | '1Q' is not a size
          perf allreduce --np 2 -f 0             | -f must be at least 1
          perf allreduce --np 2 -g 8             | a rank for each GPU
          perf allreduce --np 2 -z 1             | -z must be 0
          perf allreduce --np 2 -f 2 -i 8        | not both
          perf allreduce --np 2 -i 1             | more than 100000 sizes
          perf allreduce --np 2 -n 0             | -n must be at least 1
          perf allreduce --np 2 -d quad          | f8e5m2 or all; not 'quad'
          perf allreduce --np 2 -o xor           | not defined for -d float with -o xor
          perf scan --np 2 -o avg                | not defined for -d float with -o avg
          perf reduce --np 2 -r 2                | -r 2 is not a rank of a job of 2
          tune --np 1                            | at least 2 ranks
          tune --np 2 -o /no/such/folder/profile | Cannot write
          tune --np 2 --regret scan              | --regret takes one of
          perf allreduce --nodes 2               | need --np
          """)
  void explainsAMistakeWithoutAStackTrace(String line, String explanation) {
    assertThat(execute(line.split(" "))).isEqualTo(2);
    assertThat(err.toString()).startsWith("jccl: ").contains(explanation).doesNotContain("\tat ");
  }

  @Test
  void listsItsCommandsWhenGivenNone() {
    assertThat(execute()).isEqualTo(2);
    assertThat(err.toString()).contains("Commands:", "run", "perf");
  }

  private int execute(String... arguments) {
    return Main.commandLine().setErr(new PrintWriter(err, true)).execute(arguments);
  }
}
