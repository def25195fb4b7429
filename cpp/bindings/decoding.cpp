// Attention, and the search for a decoder's output.
#include "bindings/common.h"
#include "nn/beam_search.h"

namespace nextword::bindings {

void bind_decoding(py::module_ module) {
  using nn::Tensor;
  using Ids = Array<std::int32_t>;
  module.def(
      "attention",
      [](const Tensor& queries, const Tensor& memory, const Ids& lengths) {
        auto [contexts, weights] =
            without_gil([&] { return nn::attention(queries, memory, as_span(lengths)); });
        return std::pair(contexts, weights);
      },
      "queries"_a.none(false), "memory"_a.none(false), "lengths"_a,
      "The contexts, and the weights that made them.");
  py::class_<nn::Decoder>(module, "Decoder")
      .def(py::init([](Tensor embedding, Tensor input, Tensor recurrent, Tensor bias,
                       Tensor combine, Tensor combine_bias, Tensor output_bias) {
             return std::make_unique<nn::Decoder>(nn::DecoderWeights{
                 embedding, input, recurrent, bias, combine, combine_bias, output_bias});
           }),
           "embedding"_a.none(false), "input"_a.none(false), "recurrent"_a.none(false),
           "bias"_a.none(false), "combine"_a.none(false), "combine_bias"_a.none(false),
           "output_bias"_a.none(false))
      .def(
          "search",
          [](const nn::Decoder& self, const Tensor& memory, const Ids& lengths,
             const Tensor& hidden, const Tensor& cells, const Ids& limits, Index beam,
             float length_penalty, const OnProgress& on_progress) {
            const nn::Sources sources{memory, as_span(lengths), hidden, cells, as_span(limits)};
            return interruptible(on_progress, [&](Progress& progress) {
              return nn::beam_search(self, sources, beam, length_penalty, progress);
            });
          },
          "memory"_a.none(false), "lengths"_a, "hidden"_a.none(false), "cells"_a.none(false),
          "limits"_a, "beam"_a, "length_penalty"_a, "on_progress"_a = py::none(),
          "Each source's best output, without </s>.");
}

}  // namespace nextword::bindings
