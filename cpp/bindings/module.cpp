// nextword._core: one submodule for each folder of cpp/.
#include "base/parallel.h"
#include "base/store.h"
#include "bindings/common.h"

namespace nextword::bindings {

void bind_kernels(py::module_ module);
void bind_text(py::module_ module);
void bind_ngram(py::module_ module);
void bind_arpa(py::module_ module);
void bind_ngram_tools(py::module_ module);
void bind_kenlm(py::module_ module);
void bind_vectors(py::module_ module);
void bind_word_vectors(py::module_ module);
void bind_phrases(py::module_ module);
void bind_derived(py::module_ module);
void bind_nn(py::module_ module);
void bind_decoding(py::module_ module);
void bind_tapeless(py::module_ module);

static void raise_os_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const TemporaryFileError& error) {
    const std::string advice =
        " (while using temporary files there); free some room, or choose another temp_dir";
    const py::object folder = py::module_::import("os").attr("fsdecode")(py::bytes(error.folder));
    py::set_error(PyExc_OSError,
                  py::make_tuple(error.code().value(), error.code().message() + advice, folder));
  }
}

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(raise_os_error);
  py::class_<Workspace>(module, "Workspace")
      .def(py::init<Index, py::bytes>(), "memory"_a, "folder"_a);
  module.def("worker_count", &worker_count, "threads"_a = 0,
             "The threads that parallel work would use; 0 asks for the default.");
  module.def("local_ranks", &local_ranks, "How many ranks were started on this machine.");
  bind_kernels(module.def_submodule("kernels"));
  bind_text(module.def_submodule("text"));
  bind_ngram(module.def_submodule("ngram"));
  bind_arpa(module.def_submodule("arpa"));
  bind_ngram_tools(module.attr("ngram"));
  bind_kenlm(module.def_submodule("kenlm"));
  bind_vectors(module.def_submodule("vectors"));
  bind_word_vectors(module.def_submodule("word_vectors"));
  bind_phrases(module.def_submodule("phrases"));
  bind_derived(module.def_submodule("derived"));
  bind_nn(module.def_submodule("nn"));
  bind_decoding(module.attr("nn"));
  bind_tapeless(module.def_submodule("tapeless"));
}

}  // namespace nextword::bindings
