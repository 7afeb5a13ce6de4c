// The sends and receives of one batch. The kernel tells the host that its stream has come so far,
// and the host, once it has matched a message, answers with a command. No message waits for another:
// a block goes round them, and moves what it can. After a change here, run scripts/generate-ptx.

#include "copy.cuh"
#include "fifo.cuh"

// A command is one of these, plus four times a serial number, plus the run in the upper half.
enum Verb : u32 {
  NO_VERB,
  COPY,      // Some bytes, from `first` on, to or from the host's bounce buffer.
  TRANSFER,  // All bytes, through the FIFOs. Chunk g, from `first` on, is message g / C of g % C.
  END
};

// One message's words in pinned memory. The first message's also speak for the launch.
// MessageCells.java
struct alignas(64) Cell {
  u64 command, first, bytes, peer;  // Written by the host.
  u64 answered;                     // The last COPY that is done.
  u64 started, ended, failed;       // The last run, from 1, that did so.
};

// In device memory, for each cell. They count blocks, and are never reset.
struct Tickets {
  u64 started, ended;
};

struct Entry {
  u64 address;
  u32 cell, sends;
};

constexpr u32 MAX_MESSAGES = 128;
constexpr u32 IDLE_TURNS_BETWEEN_CHECKS = 64;

// MessageLauncher.java
struct Arguments {
  Launch launch;  // Its FIFOs start at the first channel for messages.
  Cell* cells;
  Tickets* tickets;
  u64 bounce;
  u32 count, slotBytes;
  Entry entries[MAX_MESSAGES];
};

enum Phase : u32 { WAITING, COPYING, TRANSFERRING, DONE };

// How far a block has come with a message. One thread polls it.
struct Progress {
  Entry entry;
  Phase phase;
  u32 peer;
  u32 due;  // The bytes that the block is to copy now.
  u64 to, from;
  u64 command, first, bytes;
  u64 chunk;  // The next one of this channel.
};

struct Batch {
  const Arguments& args;
  const u32 channel;
  const u64 run;

  DEVICE void poll(Progress& p) const {
    p.due = 0;
    if (p.phase == WAITING) readCommand(p);
    if (p.phase == TRANSFERRING) p.entry.sends ? pollSend(p) : pollReceive(p);
  }

  // Follows the barrier after the block's copy.
  DEVICE void conclude(Progress& p) const {
    if (p.phase == COPYING) {
      storeRelease(addressOf(cellOf(p).answered), p.command);
      p.phase = WAITING;
      return;
    }
    Fifo& fifo = fifoOf(p);
    const u64 n = p.chunk / gridDim.x;
    if (p.entry.sends) {
      publish(headerOf(fifo, n), n, BULK, p.due, 0);
    } else {
      storeRelease(fifo.freed, n + 1);
      storeRelease(addressOf(fifo.count), n + 1);
    }
    p.chunk += gridDim.x;
  }

 private:
  DEVICE Cell& cellOf(const Progress& p) const { return args.cells[p.entry.cell]; }

  DEVICE Fifo& fifoOf(const Progress& p) const {
    return ::fifoOf(args.launch, channel, p.peer, p.entry.sends);
  }

  DEVICE Verb verbOf(u64 command) const {
    return u32(command >> 32) == u32(run) ? Verb(command & 3) : NO_VERB;
  }

  DEVICE void readCommand(Progress& p) const {
    const u64 command = loadAcquire(addressOf(cellOf(p).command));
    const Verb verb = verbOf(command);
    if (verb == END) p.phase = DONE;
    if (verb != TRANSFER && (verb != COPY || channel != 0 || command == p.command)) return;
    p.command = command;
    p.first = loadRelaxed(addressOf(cellOf(p).first));
    p.bytes = loadRelaxed(addressOf(cellOf(p).bytes));
    p.phase = verb == COPY ? COPYING : TRANSFERRING;
    if (verb == COPY) {
      setDue(p, p.first, args.bounce, p.bytes);
    } else {
      p.peer = loadRelaxed(addressOf(cellOf(p).peer));
      p.chunk = p.first + (channel + gridDim.x - p.first % gridDim.x) % gridDim.x;
    }
  }

  DEVICE void pollSend(Progress& p) const {
    const Fifo& fifo = fifoOf(p);
    const u64 n = p.chunk / gridDim.x;
    if (!isBeyondEnd(p) && hasRoom(fifo.freed, n)) return setChunkDue(p, fifo, n);
    // What has gone to a proxy needs this rank until it has arrived.
    const bool isNear = fifo.slots[SMALL] & HOLDS_PACKETS;
    const bool hasArrived = isBeyondEnd(p) && (isNear || i64(loadRelaxed(fifo.freed) - n) >= 0);
    if (hasArrived || verbOf(loadRelaxed(addressOf(cellOf(p).command))) == END) p.phase = DONE;
  }

  // Slots are freed in order, and the one before may be another kernel's.
  DEVICE void pollReceive(Progress& p) const {
    Fifo& fifo = fifoOf(p);
    const u64 n = p.chunk / gridDim.x;
    Packet header;
    if (isBeyondEnd(p)) {
      p.phase = DONE;
    } else if (loadPacket(headerOf(fifo, n), stampOf(n), header) &&
               loadRelaxed(addressOf(fifo.count)) == n) {
      acquire(headerOf(fifo, n));
      setChunkDue(p, fifo, n);
    }
  }

  DEVICE u64 offsetOf(const Progress& p) const { return (p.chunk - p.first) * args.slotBytes; }

  DEVICE bool isBeyondEnd(const Progress& p) const { return offsetOf(p) >= p.bytes; }

  DEVICE void setChunkDue(Progress& p, const Fifo& fifo, u64 n) const {
    setDue(p, offsetOf(p), slotOf(fifo, BULK, n), min(p.bytes - offsetOf(p), u64(args.slotBytes)));
  }

  static DEVICE void setDue(Progress& p, u64 offset, u64 slot, u32 bytes) {
    p.to = p.entry.sends ? slot : p.entry.address + offset;
    p.from = p.entry.sends ? p.entry.address + offset : slot;
    p.due = bytes;
  }
};

// Returns false if the host has aborted.
DEVICE bool moveAll(const Batch& batch, Progress* messages) {
  const Arguments& args = batch.args;
#pragma unroll 1
  for (u32 idleTurns = 0;;) {
    const bool checks = threadIdx.x == 0 && idleTurns % IDLE_TURNS_BETWEEN_CHECKS == 1;
    const u64 abort = addressOf(args.launch.status->abortMessages);
    if (__syncthreads_or(checks && loadRelaxed(abort))) return false;
    bool isDue = false, isLeft = false;
    forEach(args.count, [&](u32 m) {
      batch.poll(messages[m]);
      isDue |= messages[m].due > 0;
      isLeft |= messages[m].phase != DONE;
    });
    if (!__syncthreads_or(isDue)) {
      if (!__syncthreads_or(isLeft)) return true;
      idleTurns++;
      if (threadIdx.x == 0) __nanosleep(IDLE_NANOS);
      continue;
    }
#pragma unroll 1
    for (u32 m = 0; m < args.count; m++) {
      copyBytes(messages[m].to, messages[m].from, messages[m].due);
    }
    __syncthreads();
    forEach(args.count, [&](u32 m) {
      if (messages[m].due > 0) batch.conclude(messages[m]);
    });
  }
}

extern "C" __global__ __launch_bounds__(MAX_THREADS, 1) void messages(const Arguments args) {
  if (!args.launch.state) return;
  __shared__ Progress messages[MAX_MESSAGES];
  __shared__ u64 ticket;
  Cell& cell = args.cells[args.entries[0].cell];
  Tickets& tickets = global(args.tickets + args.entries[0].cell);
  // Blocks take channels in the order in which they start, as those of a collective call do.
  if (threadIdx.x == 0) ticket = atomicAdd(&tickets.started, 1);
  forEach(args.count, [&](u32 m) { messages[m] = {args.entries[m], WAITING}; });
  __syncthreads();
  const Batch batch{args, u32(ticket % gridDim.x), ticket / gridDim.x + 1};
  if (batch.channel == 0 && threadIdx.x == 0) storeRelaxed(addressOf(cell.started), batch.run);

  const bool ok = moveAll(batch, messages);

  if (threadIdx.x != 0) return;
  if (!ok) storeRelaxed(addressOf(cell.failed), batch.run);
  // The host gives the cells to another launch as soon as it sees this one's end.
  fence();
  if ((atomicAdd(&tickets.ended, 1) + 1) % gridDim.x == 0) {
    storeRelease(addressOf(cell.ended), batch.run);
  }
}
