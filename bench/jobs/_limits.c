// What the machine can do at best, on all its cores: multiply-adds, and moving memory.
#include <omp.h>

typedef float Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__), aligned(4)));
enum { kLanes = sizeof(Vector) / sizeof(float), kChains = 12 };

// Runs independent chains of multiply-adds in registers, and returns how many operations that was.
double multiply_add(long rounds, float* sink) {
  double operations = 0;
#pragma omp parallel reduction(+ : operations)
  {
    const Vector factor = sink[0] - (Vector){0};
    Vector sums[kChains];
    for (int i = 0; i < kChains; ++i) sums[i] = factor + (float)i;
    for (long round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (int i = 0; i < kChains; ++i) sums[i] = sums[i] * factor + factor;
    }
    for (int i = 1; i < kChains; ++i) sums[0] += sums[i];
    if (sums[0][0] < 0) *(Vector*)sink = sums[0];
    operations = 2.0 * rounds * kChains * kLanes;
  }
  return operations;
}

// Negating keeps the compiler from calling memcpy.
void copy(const Vector* source, Vector* target, long bytes, int repeats) {
  while (repeats-- > 0) {
#pragma omp parallel for
    for (long i = 0; i < bytes / (long)sizeof(Vector); ++i) target[i] = -source[i];
  }
}
