package io.jccl.ucx;

import io.jccl.spi.LinkBrokenException;
import io.jccl.ucx.Context.Region;

/** Tagged messages to and from one rank. The first send connects. */
final class Peer {
  /** Each kind of message is matched in order, apart from the other kind. */
  enum Kind {
    FRAME,
    CREDIT,
    BULK
  }

  private static final long UNCONNECTED = 0;

  /** UCS_ERR_CANCELED. */
  private static final long CLOSED = -16;

  private final Worker worker;
  private final int ownRank;
  private final int rank;
  private final byte[] address;
  private long endpoint = UNCONNECTED;

  Peer(Worker worker, int ownRank, int rank, byte[] address) {
    this.worker = worker;
    this.ownRank = ownRank;
    this.rank = rank;
    this.address = address;
  }

  boolean isConnected() {
    return endpoint > 0;
  }

  /** Returns the endpoint, or a negative status. */
  long connect() {
    if (endpoint == UNCONNECTED) {
      endpoint = worker.connect(address);
    }
    return endpoint;
  }

  /** Returns the request, which has failed if the peer cannot be reached. */
  long send(Kind kind, Region region, long offset, int bytes) {
    return send(kind, region.segment().address() + offset, bytes, region.options());
  }

  long send(Kind kind, long from, int bytes, long options) {
    return connect() < 0
        ? endpoint
        : Calls.send(endpoint, from, bytes, tag(kind, ownRank), options);
  }

  long receive(Kind kind, long to, int bytes, long options) {
    return worker.receive(to, bytes, tag(kind, rank), options);
  }

  /** Closes the endpoint at once, and sees to it that some requests touch no memory any more. */
  void disconnect(long... requests) {
    worker.disconnect(endpoint, requests);
    endpoint = CLOSED;
  }

  long receive(Kind kind, Region region, long offset, int bytes) {
    return receive(kind, region.segment().address() + offset, bytes, region.options());
  }

  void cancel(long request) {
    worker.cancel(request);
  }

  LinkBrokenException broken(long status) {
    return new LinkBrokenException(
        rank,
        "The UCX link from rank %s to rank %s is broken: %s."
            .formatted(ownRank, rank, Calls.describe(status)),
        null);
  }

  private static long tag(Kind kind, int sender) {
    return (long) kind.ordinal() << Integer.SIZE | sender;
  }
}
