package io.jccl.runtime.collective.engine;

import io.jccl.runtime.call.Call;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.call.Signature;
import io.jccl.runtime.device.KernelPath;
import io.jccl.runtime.device.KernelPath.Member;
import io.jccl.spi.BuiltInType;
import io.jccl.spi.HostBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;

/**
 * Runs a group of calls. The whole group is in the fingerprint before any of it runs, so ranks with
 * different groups find out, even if the calls that travel look alike.
 */
record GroupIssuer(Engine engine, Issuer issuer, DeviceIssuer devices) {
  void run(List<Arguments> calls) {
    boolean isOnDevice = calls.stream().anyMatch(call -> devices.takes(call.in(), call.out()));
    KernelPath path = isOnDevice ? devices.kernelPath(CallKind.GROUP).orElse(null) : null;
    List<Member> members;
    try {
      members = check(calls, isOnDevice);
    } catch (IllegalArgumentException e) {
      throw engine.refuseInTurn(CallKind.GROUP, e);
    }
    long hash = hashOf(members);
    if (path != null) {
      for (List<Member> launch : launchesOf(members)) {
        devices.issueUnscheduled(
            CallKind.GROUP,
            Call.NOTHING,
            calls.size(),
            hash,
            _ -> path.prepareGroup(launch, issuer.key().stream()));
      }
      return;
    }
    engine.mark(CallKind.GROUP, calls.size(), hash);
    if (isOnDevice) {
      calls.forEach(call -> call.runOn(issuer));
    } else {
      new Coalescer(issuer, engine.size()).run(calls, members);
    }
  }

  private List<Member> check(List<Arguments> calls, boolean isOnDevice) {
    List<Member> members = new ArrayList<>();
    for (Arguments given : calls) {
      Call call = engine.newBlockingCall();
      try {
        Issuer.fill(
            call,
            given.kind(),
            DeviceIssuer.extentOf(given.in()),
            DeviceIssuer.extentOf(given.out()),
            given.op(),
            given.root(),
            given.counts(),
            null,
            given.receiveCounts(),
            null);
        requireApart(call, members);
        members.add(
            new Member(
                call,
                isOnDevice
                    ? devices.accept(call, given.in(), given.out())
                    : issuer.plans().find(call)));
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "in its call %s, %s, %s".formatted(members.size(), given.kind(), e.getMessage()), e);
      }
    }
    return members;
  }

  private static void requireApart(Call call, List<Member> earlier) {
    for (int i = 0; i < earlier.size(); i++) {
      Call other = earlier.get(i).call();
      if (uses(other, written(call)) || uses(call, written(other))) {
        throw new IllegalArgumentException(
            "a buffer overlaps one of call %s, and one of the two is written".formatted(i));
      }
    }
  }

  private static HostBuffer written(Call call) {
    boolean onlyReads = call.kind() == CallKind.BROADCAST && call.rank() == call.root();
    return onlyReads ? Call.NOTHING : call.out();
  }

  private static boolean uses(Call call, HostBuffer memory) {
    return call.in().overlaps(memory) || call.out().overlaps(memory);
  }

  private static long hashOf(List<Member> members) {
    long hash = 0;
    for (Member member : members) {
      Call call = member.call();
      hash = Signature.mix(hash, Signature.withRoot(member.plan().shape(), call.root()));
      hash = Signature.mix(hash, call.count() + call.countsHash());
    }
    return hash;
  }

  /** A kernel is for one element type. */
  private static List<List<Member>> launchesOf(List<Member> members) {
    Map<BuiltInType, List<Member>> byType =
        members.stream()
            .collect(
                Collectors.groupingBy(
                    member -> member.plan().precision().narrow(),
                    LinkedHashMap::new,
                    Collectors.toList()));
    return byType.values().stream()
        .map(Collection::stream)
        .flatMap(alike -> alike.gather(Gatherers.windowFixed(KernelPath.MOST_CALLS)))
        .toList();
  }
}
