package io.jccl.tests.transport;

import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("ucx")
@ExtendWith(NeedsUcx.class)
class UcxRendezvousTest extends ZeroCopyContract {
  @Override
  String network() {
    return "ucx";
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1"})
  void theSurvivorsGoOnOverUcxsSharedMemoryToo(String victim) throws IOException {
    survive(victim, "tcp,sm");
  }
}
