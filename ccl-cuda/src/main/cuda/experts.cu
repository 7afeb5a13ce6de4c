// The kernels of a mixture of experts. After a change here, run scripts/generate-ptx.

#include "combine.cuh"
#include "dispatch.cuh"
#include "route.cuh"

#define KERNEL extern "C" __global__ __launch_bounds__(MAX_THREADS, 1) void

// RoutingLauncher.java has these too.
struct CountArguments : RoutingLaunch {
  const int* chosen;
};

struct WeighArguments : RoutingLaunch {
  const void* rows;
  void* gradients;
  float* perRow;
  Type rowType, gradientType;
  u32 width;
};

KERNEL count_choices(const CountArguments args) {
  if (args.launch.state) countChoices(args.routing, args.chosen, args.tokens);
}

KERNEL plan_rows(const RoutingLaunch args) {
  if (!args.launch.state) return;
  __shared__ SharedState shared;
  __shared__ SharedPlan plan;
  Channel channel{args.launch, shared};
  const Planner planner{args.routing, args.launch.ranks, channel, plan};
  const bool ok = channel.begin() && planner.layOut();
#pragma unroll 1
  for (u32 peer = shared.channel; ok && peer < args.launch.ranks; peer += gridDim.x) {
    planner.planReturnsTo(peer);
    planner.planArrivalsFrom(peer);
  }
  if (threadIdx.x == 0) channel.end(ok);
}

KERNEL dispatch(const DispatchArguments args) {
  if (!args.launch.state) return;
  __shared__ SharedState shared;
  __shared__ SharedDispatch tile;
  Channel channel{args.launch, shared};
  const bool ok = args.begin(channel) && dispatchAll(args, channel, tile);
  __syncthreads();
  if (threadIdx.x == 0) channel.end(ok);
}

KERNEL combine(const CombineArguments args) {
  if (!args.launch.state) return;
  __shared__ SharedState shared;
  __shared__ SharedCombine tile;
  Channel channel{args.launch, shared};
  bool ok = args.begin(channel);
#pragma unroll 1
  for (u32 first = 0; ok && first < args.width; first += args.partWidth) {
    ok = CombinePass{args, channel, tile, first, min(args.partWidth, args.width - first)}.run();
  }
  if (threadIdx.x == 0) channel.end(ok);
}

// Multiplies each row's gradient by the row's number in `perRow`, and replaces that by the dot
// product of the row and its gradient. The sums go as FloatTile.dot's do, for the same bits.
KERNEL weigh_rows(const WeighArguments args) {
  constexpr u32 TILE = 1024, SUMS = 4;
  const u32 row = blockIdx.x * blockDim.x + threadIdx.x;
  if (!args.launch.state || row >= global(args.routing.firstRows + args.routing.localExperts)) return;
  const float weight = global(args.perRow + row);
  double dot = 0;
#pragma unroll 1
  for (u32 tile = 0; tile < args.width; tile += TILE) {
    const u32 end = min(args.width, tile + TILE), endOfFours = end - end % SUMS;
    double sums[SUMS] = {};
#pragma unroll 1
    for (u32 at = tile; at < end; at += LANES) {
      const Share share{i64(row) * args.width + at, int(min(end - at, LANES))};
      const Floats gradient = loadFloats(args.gradients, args.gradientType, share);
      const Floats value = loadFloats(args.rows, args.rowType, share);
#pragma unroll
      for (int lane = 0; lane < LANES; lane++) {
        const double product = double(gradient[lane]) * double(value[lane]);
        if (at + lane < endOfFours) {
          sums[lane % SUMS] += product;
        } else {
          sums[0] += product;
        }
      }
      storeFloats(args.gradients, args.gradientType, share, weighted(gradient, weight, false, {}));
    }
    dot += sums[0] + sums[1] + sums[2] + sums[3];
  }
  global(args.perRow + row) = float(dot);
}
