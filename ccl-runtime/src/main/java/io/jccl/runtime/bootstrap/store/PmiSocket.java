package io.jccl.runtime.bootstrap.store;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * PMI-1's lines of text, on the socket that {@code PMI_FD} names. Java cannot open a descriptor by
 * its number, so this goes through the C library.
 */
final class PmiSocket extends ProcessManager {
  private static final int SOL_SOCKET = 1;
  private static final int SO_PEERCRED = 17;
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int LONGEST_LINE = 4096;

  private final int descriptor;

  PmiSocket(int descriptor) throws IOException {
    this.descriptor = descriptor;
    if (!leadsToAnotherProcess()) {
      throw new IOException(
          "PMI_FD is not open in this process, so what started the JVM has closed it");
    }
  }

  @Override
  String broadcast(@Nullable String value) throws IOException {
    ask("init pmi_version=1 pmi_subversion=1");
    String entry = "kvsname=" + ask("get_my_kvsname").get("kvsname") + " key=" + KEY;
    if (value != null) {
      ask("put " + entry + " value=" + value);
    }
    ask("barrier_in");
    String found = ask("get " + entry).getOrDefault("value", "");
    ask("finalize");
    return found;
  }

  /** A process may inherit the variable without the socket, and have its own under that number. */
  private boolean leadsToAnotherProcess() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment credentials = arena.allocate(JAVA_INT, 3);
      MemorySegment size = arena.allocateFrom(JAVA_INT, (int) credentials.byteSize());
      int status =
          CLibrary.LIBC.call("getsockopt", descriptor, SOL_SOCKET, SO_PEERCRED, credentials, size);
      int pid = credentials.getAtIndex(JAVA_INT, 0);
      int uid = credentials.getAtIndex(JAVA_INT, 1);
      return status == 0 && uid != -1 && pid != ProcessHandle.current().pid();
    }
  }

  private Map<String, String> ask(String command) throws IOException {
    Map<String, String> fields = new HashMap<>();
    for (String field : exchange("cmd=" + command + "\n").strip().split(" +", -1)) {
      String[] pair = field.split("=", 2);
      fields.put(pair[0], pair[pair.length - 1]);
    }
    if (!fields.getOrDefault("rc", "0").equals("0")) {
      throw new IOException(
          "it refuses %s (%s)"
              .formatted(command.split(" ", 2)[0], fields.getOrDefault("msg", "no reason given")));
    }
    return fields;
  }

  private String exchange(String line) throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      long length = line.length();
      MemorySegment answer = arena.allocate(LONGEST_LINE + 1);
      boolean isOpen =
          CLibrary.LIBC.call("send", descriptor, arena.allocateFrom(line), length, MSG_NOSIGNAL)
              == length;
      for (long filled = 0; isOpen; ) {
        int read =
            CLibrary.LIBC.call("read", descriptor, answer.asSlice(filled), LONGEST_LINE - filled);
        filled += read;
        isOpen = read > 0;
        if (isOpen && answer.get(JAVA_BYTE, filled - 1) == '\n') {
          return answer.getString(0);
        }
      }
      throw new IOException("it has hung up, as it does once one program of a rank has used it");
    }
  }
}
