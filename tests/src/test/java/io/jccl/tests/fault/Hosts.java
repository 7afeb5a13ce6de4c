package io.jccl.tests.fault;

import io.jccl.tests.cli.Command;
import io.jccl.tests.transport.NeedsUcx;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Hosts that are namespaces on one switch: hostN is 10.0.0.N, behind portN. They share a /dev/shm
 * of their own, but {@code /run/on N COMMAND} gives a command its host's name and another. Whatever
 * runs on them ends with the script.
 */
public final class Hosts {
  private static final String SET_UP =
      """
      mount -t tmpfs none /run; mount -t sysfs none /sys; mount -t tmpfs none /dev/shm
      ip link set lo up; ip link add switch up type bridge
      echo "127.0.0.1 localhost $(hostname)" >/run/hosts; mount --bind /run/hosts /etc/hosts
      cat >/run/on <<'END'; chmod +x /run/on
      #!/bin/sh
      host=host$1; shift
      exec ip netns exec $host unshare --uts sh -ec \\
        'hostname $0; mount -t tmpfs none /dev/shm; exec "$@"' $host "$@"
      END
      for n in $(seq %d); do
        echo "10.0.0.$n host$n" >>/etc/hosts
        ip netns add host$n
        ip link add port$n master switch up type veth peer name eth0 netns host$n
        ip -n host$n address add 10.0.0.$n/24 dev eth0
        ip -n host$n link set lo up; ip -n host$n link set eth0 up
      done
      export UCX_NET_DEVICES=eth0 JCCL_SECRET=test
      finish() { for pid in $(jobs -p); do wait "$pid"; done; }
      """;

  private Hosts() {}

  /** Returns a command that runs a script, which finds the given words in "$@". */
  public static Command script(int hosts, String script, List<String> words)
      throws IOException, InterruptedException {
    return script("unshare --map-root-user", hosts, script, words);
  }

  /** Likewise with no user namespace, for daemons that change their groups. It needs root. */
  public static Command scriptAsRoot(int hosts, String script, List<String> words)
      throws IOException, InterruptedException {
    return script("unshare", hosts, script, words);
  }

  private static Command script(String unshare, int hosts, String script, List<String> words)
      throws IOException, InterruptedException {
    String start = unshare + " --mount --net --pid --mount-proc --kill-child bash -ec";
    List<String> command = new ArrayList<>(List.of(start.split(" ")));
    command.add(SET_UP.formatted(hosts));
    Command.Outcome trial = Command.of(command.toArray()).run();
    NeedsUcx.require(trial.status() == 0, "Namespaces cannot be made here: " + trial.err());
    command.set(command.size() - 1, command.getLast() + script);
    command.add("hosts");
    command.addAll(words);
    return Command.of(command.toArray());
  }
}
