// The module that is imported first, to learn which of the others this CPU can run.
#include <pybind11/pybind11.h>

namespace py = pybind11;

PYBIND11_MODULE(_probe, module) {
  module.def(
      "levels",
      [] {
        py::list levels;
        levels.append("baseline");
#if defined(__x86_64__)
#define HAS __builtin_cpu_supports
        if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))) return levels;
        levels.append("x86-64-v3");
        if (HAS("avx512f") && HAS("avx512bw") && HAS("avx512cd") && HAS("avx512dq") &&
            HAS("avx512vl")) {
          levels.append("x86-64-v4");
        }
#endif
        return levels;
      },
      "The levels that this CPU can run, slowest first.");
}
