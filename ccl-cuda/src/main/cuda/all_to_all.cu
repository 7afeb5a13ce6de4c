// An allToAllV whose counts are in device memory. Round r moves the r-th slotful of every block,
// and channel c of C takes rounds c, c + C and so on. After a change here, run scripts/generate-ptx.

#include "copy.cuh"
#include "fifo.cuh"

// AllToAllLauncher.java
struct Side {
  u64 address;
  i64 elements;
  const i64 *counts, *offsets;  // Without offsets, blocks lie back to back.
};

struct Arguments {
  Launch launch;
  Side in, out;
  u32 rank, elementBytes, slotBytes;
};

struct Block {
  i64 count, offset;
};

struct AllToAll {
  const Arguments& args;
  Channel& channel;
  Block *sent, *received;
  Message* messages;

  // Returns whether the blocks are valid, and the same on all threads.
  DEVICE bool readBlocks() const {
    bool ok = true;
    forEach(ranks(), [&](u32 peer) {
      ok &= readBlock(args.in, peer, BAD_SEND, sent[peer]);
      ok &= readBlock(args.out, peer, BAD_RECEIVE, received[peer]);
    });
    if (__syncthreads_or(!ok)) return false;
    forEach(ranks(), [&](u32 peer) { ok &= isApart(peer); });
    const i64 own = sent[args.rank].count, expected = received[args.rank].count;
    if (own != expected) channel.noteMismatch(args.rank, expected, own);
    return !__syncthreads_or(!ok || own != expected);
  }

  DEVICE u64 rounds() const {
    i64 longest = 1;
#pragma unroll 1
    for (u32 peer = 0; peer < ranks(); peer++) {
      longest = max(longest, max(sent[peer].count, received[peer].count));
    }
    return u64(longest * args.elementBytes + args.slotBytes - 1) / args.slotBytes;
  }

  template <bool SENDS> DEVICE bool runStage(u64 round) const {
    const Block* blocks = SENDS ? sent : received;
    // Even an empty block has a message in the first round, to show its count.
    const auto travels = [&](u32 peer) {
      return peer != args.rank && (round == 0 || bytesOf(blocks[peer], round) > 0);
    };
    bool ok = true;
    forEach(ranks(), [&](u32 peer) {
      if (!ok || !travels(peer)) return;
      ok = SENDS ? openSend(channel, peer, blocks[peer].count, messages[peer])
                 : openReceive(channel, peer, blocks[peer].count, messages[peer]);
      messages[peer].bytes = bytesOf(blocks[peer], round);
    });
    if (__syncthreads_or(!ok)) return false;
#pragma unroll 1
    for (u32 i = 1; i < ranks() + !SENDS; i++) {
      // Ranks start with different peers, lest all store to the same GPU at once.
      const u32 peer = args.rank + i - (args.rank + i < ranks() ? 0 : ranks());
      const u64 slot = messages[peer].slot;
      copyBytes(SENDS ? slot : addressOf(args.out, received[peer], round),
                SENDS || peer == args.rank ? addressOf(args.in, sent[peer], round) : slot,
                bytesOf(blocks[peer], round));
    }
    __syncthreads();
    forEach(ranks(), [&](u32 peer) {
      if (!travels(peer)) return;
      SENDS ? closeSend(channel, blocks[peer].count, messages[peer])
            : closeReceive(channel, peer, messages[peer].number);
    });
    return true;
  }

 private:
  DEVICE u32 ranks() const { return args.launch.ranks; }

  DEVICE bool readBlock(const Side& side, u32 peer, Reason complaint, Block& block) const {
    const i64 count = global(side.counts + peer);
    i64 offset = side.offsets ? global(side.offsets + peer) : 0;
#pragma unroll 1
    for (u32 earlier = 0; !side.offsets && earlier < peer; earlier++) {
      const i64 before = global(side.counts + earlier);
      // The first bad block is the one to report.
      if (before < 0 || before > side.elements - offset) return false;
      offset += before;
    }
    block = {count, offset};
    const bool fits = count >= 0 && offset >= 0 && count <= side.elements - offset;
    if (!fits) channel.refuse({complaint, {peer, u64(count), u64(offset), u64(side.elements)}});
    return fits;
  }

  DEVICE bool isApart(u32 peer) const {
    const Block own = received[peer];
#pragma unroll 1
    for (u32 earlier = 0; args.out.offsets && earlier < peer; earlier++) {
      const Block other = received[earlier];
      if (max(own.offset, other.offset) < min(own.offset + own.count, other.offset + other.count)) {
        channel.refuse({BLOCKS_OVERLAP, {earlier, peer}});
        return false;
      }
    }
    return true;
  }

  DEVICE u32 bytesOf(const Block& block, u64 round) const {
    const i64 left = block.count * args.elementBytes - i64(round * args.slotBytes);
    return max(i64(0), min(left, i64(args.slotBytes)));
  }

  DEVICE u64 addressOf(const Side& side, const Block& block, u64 round) const {
    return side.address + block.offset * args.elementBytes + round * args.slotBytes;
  }
};

extern "C" __global__ __launch_bounds__(MAX_THREADS, 1) void all_to_all(const Arguments args) {
  if (!args.launch.state) return;
  __shared__ SharedState shared;
  __shared__ Block sent[MAX_RANKS], received[MAX_RANKS];
  __shared__ Message messages[MAX_RANKS];
  Channel channel{args.launch, shared};
  const AllToAll call{args, channel, sent, received, messages};
  bool ok = channel.begin() && call.readBlocks();
  const u64 rounds = ok ? call.rounds() : 0;
#pragma unroll 1
  for (u64 round = shared.channel; ok && round < rounds; round += gridDim.x) {
    ok = call.runStage<true>(round) && call.runStage<false>(round);
    channel.endRound();
  }
  if (threadIdx.x == 0) channel.end(ok);
}
