package io.jccl.runtime;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.ReduceOp;
import io.jccl.runtime.bootstrap.Admission;
import io.jccl.runtime.bootstrap.Applicant;
import io.jccl.runtime.bootstrap.Invitation;
import io.jccl.runtime.bootstrap.Lobby;
import io.jccl.runtime.call.CallKind;
import io.jccl.runtime.context.Context;
import io.jccl.runtime.context.Context.Origin;
import io.jccl.runtime.settings.Settings;
import java.lang.System.Logger.Level;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Does {@link Communicator#grow} and {@link Communicator#join}. Each attempt ends with the old
 * ranks agreeing on its outcome, so a death at any point leaves them all with the same
 * communicator.
 */
record Growth(Communicator comm, CommunicatorResources parent) {
  /** After so many that joiners have spoilt, the job goes on without them. */
  private static final int MOST_ATTEMPTS = 3;

  static Communicator join(Settings settings) {
    warmUp(settings);
    Lobby lobby =
        Lobby.of(settings)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "JCCL_RENDEZVOUS is not set, and a launcher's store leads to no other job. Give the job and its joiners the same one."));
    try (var applicant = new Applicant(settings, lobby)) {
      while (true) {
        Applicant.Place place = applicant.awaitInvitation();
        Invitation invitation = place.invitation();
        var origin = new Origin(own -> invitation.follow(own, lobby), invitation.roster(), null);
        try {
          Communicator grown =
              RuntimeConnector.open(invitation.settingsOf(place.rank(), settings), origin);
          if (applicant.awaitConfirmation()) {
            return grown;
          }
          discard(grown);
        } catch (JcclException e) {
          warn("Joining", e);
        }
        applicant.hangUp();
      }
    } finally {
      lobby.close();
    }
  }

  Communicator grow() {
    parent.engine.requireOpen();
    Optional<Lobby> lobby = parent.context.lobby();
    lobby.ifPresent(Lobby::open);
    for (int attempt = 0; ; attempt++) {
      boolean leads = comm.rank() == 0 && lobby.isPresent() && attempt < MOST_ATTEMPTS;
      Communicator grown = null;
      JcclException trouble = null;
      try (Admission admission =
          leads ? new Admission(parent.context.settings(), lobby.get()) : null) {
        try {
          grown = connect(admission);
        } catch (JcclException e) {
          trouble = e;
        }
        if (agreeOn(grown, trouble == null ? null : admission) && grown != null) {
          Optional.ofNullable(admission).ifPresent(Admission::confirm);
          return grown;
        }
      }
      if (!comm.agree(!parent.supervisor.hasFailed()) || attempt == MOST_ATTEMPTS) {
        throw comm.failure()
            .orElse(trouble != null ? trouble : new JcclException("grow failed on another rank."));
      }
      if (trouble != null && comm.rank() == 0) {
        warn("Growing", trouble);
      }
    }
  }

  private Communicator connect(@Nullable Admission admission) {
    Context context = parent.context;
    byte[] told =
        parent
            .issuer
            .check(CallKind.GROW)
            .everywhere("grow", () -> admission == null ? new byte[0] : invite(admission))
            .getFirst();
    if (told.length == 0) {
      return comm.duplicate();
    }
    Invitation invitation = Invitation.decode(told);
    return RuntimeConnector.open(
        invitation.settingsOf(comm.rank(), context.settings()),
        new Origin(
            own ->
                admission == null
                    ? invitation.follow(own, context.lobby().orElseThrow())
                    : admission.host(own, this::requireNoFailure),
            invitation.roster(),
            context));
  }

  private byte[] invite(Admission admission) {
    return admission
        .invite(parent.context.rosterOf(parent.group.ranks()), parent.context.address())
        .map(Invitation::encode)
        .orElse(new byte[0]);
  }

  private void requireNoFailure() {
    if (parent.supervisor.hasFailed()) {
      throw parent.supervisor.exceptionFor("grow");
    }
  }

  /**
   * Returns whether all have the new communicator, and else closes it.
   *
   * @param failed is closed first, since others may still be waiting at its rendezvous
   */
  private boolean agreeOn(@Nullable Communicator grown, @Nullable Admission failed) {
    boolean isAgreed = false;
    try {
      Optional.ofNullable(failed).ifPresent(Admission::close);
      isAgreed = comm.agree(grown != null && grown.failure().isEmpty());
      return isAgreed;
    } finally {
      if (!isAgreed && grown != null) {
        discard(grown);
      }
    }
  }

  /**
   * Loads what connecting needs before the job is asked, since all its ranks would wait for that.
   */
  private static void warmUp(Settings settings) {
    try (Communicator alone =
        RuntimeConnector.open(settings.movedTo(0, 1, Optional.empty()), Origin.CONNECT)) {
      alone.allReduce(Buffer.of(new long[1]), ReduceOp.MAX);
    }
  }

  private static void discard(Communicator grown) {
    grown.abort("not all of its ranks have connected");
    var _ = grown.failure();
    grown.close();
  }

  private static void warn(String what, JcclException trouble) {
    System.getLogger("io.jccl")
        .log(Level.WARNING, "%s will be tried again: %s".formatted(what, trouble.getMessage()));
  }
}
