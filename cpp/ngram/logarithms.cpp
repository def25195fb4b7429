#include "ngram/logarithms.h"

#include "base/parallel.h"
#include "kernels/functions.h"

namespace nextword::ngram {
namespace {

constexpr Index kGrain = 1 << 15;

}  // namespace

Buffer<float> logarithms(Buffer<float> probabilities, int threads) {
  parallel_for(probabilities.size(), kGrain, threads, [&](Index begin, Index end) {
    float* const values = probabilities.data() + begin;
    kernels::for_lanes<float>(end - begin, [&](Index i, int count) {
      kernels::store(values + i, kernels::log(kernels::load(values + i, count)), count);
    });
  });
  return probabilities;
}

Buffer<Context> logarithms(Buffer<Context> contexts, int threads) {
  parallel_for(contexts.size() - 1, kGrain, threads, [&](Index begin, Index end) {
    Context* const values = contexts.data() + begin;
    kernels::for_lanes<float>(end - begin, [&](Index i, int count) {
      kernels::Vector<float> weights{};
      for (int lane = 0; lane < count; ++lane) weights[lane] = values[i + lane].backoff;
      weights = kernels::log(weights);
      for (int lane = 0; lane < count; ++lane) values[i + lane].backoff = weights[lane];
    });
  });
  return contexts;
}

}  // namespace nextword::ngram
