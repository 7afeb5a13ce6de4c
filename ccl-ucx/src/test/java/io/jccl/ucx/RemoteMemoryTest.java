package io.jccl.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RemoteMemoryTest {
  /** A mask of memory domains, the memory's type, and each domain's length and key. */
  @ParameterizedTest
  @CsvSource({
    "0000000000000000 01, false",
    "0600000000000000 01 00 00 ff, false",
    "0100000000000000 01 08 1122334455667788, true",
    "0500000000000000 01 00 08 1122334455667788, true"
  })
  void onlyAKeyThatIsNotEmptyGrantsAccess(String packed, boolean grants) {
    String address = "00007f0000001000";
    byte[] key = HexFormat.of().parseHex(address + packed.replace(" ", ""));
    assertThat(RemoteMemory.grantsAccess(key)).isEqualTo(grants);
  }
}
