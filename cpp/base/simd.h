// The widest vector of this CPU level, through the vector extension of GCC and Clang: one source
// gives SSE2, AVX2, AVX-512 and NEON code. For kernels that must place values in registers.
#pragma once

#ifdef NEXTWORD_BINDINGS
#error "All CPU levels share the bindings, so headers that they include cannot hold vector code."
#endif

#include <cstring>

namespace nextword::simd {

#if defined(__AVX512F__)
inline constexpr int kBytes = 64, kRegisters = 32;
#elif defined(__AVX2__)
inline constexpr int kBytes = 32, kRegisters = 16;
#elif defined(__aarch64__)
inline constexpr int kBytes = 16, kRegisters = 32;
#else
inline constexpr int kBytes = 16, kRegisters = 16;
#endif

template <typename T>
inline constexpr int kLanes = kBytes / sizeof(T);

template <typename T>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kBytes)));
};

template <typename T>
using Vector = typename VectorOf<T>::Type;

template <typename T>
inline Vector<T> load(const T* source) {
  Vector<T> vector;
  std::memcpy(&vector, source, kBytes);
  return vector;
}

template <typename T>
inline void store(T* target, Vector<T> vector) {
  std::memcpy(target, &vector, kBytes);
}

// Subtracting zero is exact, so this compiles to a bare broadcast.
template <typename T>
inline Vector<T> broadcast(T value) {
  return value - Vector<T>{};
}

}  // namespace nextword::simd
