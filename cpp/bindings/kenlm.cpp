// The core of nextword.compat.kenlm. Decoders call it once a word, and pybind11's dispatch would
// cost more than the scoring, so these types use Python's C API directly.
#include <array>

#include "base/errors.h"
#include "bindings/ngram.h"
#include "ngram/word_scorer.h"

namespace nextword::bindings {
namespace {

struct StateObject {
  // Equal keys give every continuation the same score. Any model can continue an empty state.
  std::array<Index, 3> key() const {
    return state.length == 0 ? std::array<Index, 3>{}
                             : std::array{serial, Index{state.length}, state.node};
  }

  PyObject base;
  Index serial;  // of the trie
  ngram::State state;
};

struct Model {
  py::object trie, vocabulary;  // which the scorer reads
  Index serial;
  ngram::WordScorer scorer;
};

struct ModelObject {
  PyObject base;
  Model* model;
};

PyTypeObject *state_type, *full_score_type;

// Returns work(), or sets Python's error and returns `failure`.
template <typename Result, typename Work>
Result guarded(Result failure, const Work& work) noexcept {
  try {
    return work();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    py::set_error(PyExc_ValueError, error.what());
  }
  return failure;
}

Model& model_of(PyObject* self) {
  Model* const model = reinterpret_cast<ModelObject*>(self)->model;
  require(model != nullptr, "this Model's __init__ has not run");
  return *model;
}

StateObject& state_of(PyObject* object) {
  if (!PyObject_TypeCheck(object, state_type)) {
    throw py::type_error(message("expected nextword's State, not ", Py_TYPE(object)->tp_name));
  }
  return *reinterpret_cast<StateObject*>(object);
}

std::string_view text_of(PyObject* object) {
  if (PyUnicode_Check(object)) return utf8(object);
  if (PyBytes_Check(object)) return py::reinterpret_borrow<py::bytes>(object);
  throw py::type_error(message("expected a string or bytes, not ", Py_TYPE(object)->tp_name));
}

struct Arguments {
  // Puts them in the order of `names`. Those after the `required` ones default to True.
  template <std::size_t N>
  std::array<PyObject*, N> bind(const char* const (&names)[N], Py_ssize_t required) const {
    if (count > std::ssize(names))
      throw py::type_error(message("at most ", N, " arguments are taken"));
    std::array<PyObject*, N> bound{};
    for (Py_ssize_t i = 0; i < std::ssize(names); ++i) bound[i] = i < count ? values[i] : nullptr;
    for (Py_ssize_t k = 0; keywords != nullptr && k < PyTuple_GET_SIZE(keywords); ++k) {
      const std::string_view keyword = utf8(PyTuple_GET_ITEM(keywords, k));
      const std::size_t i = std::ranges::find(names, keyword) - names;
      if (i == N || bound[i]) throw py::type_error(message("unexpected argument '", keyword, "'"));
      bound[i] = values[count + k];
    }
    for (Py_ssize_t i = count; i < std::ssize(names); ++i) {
      if (bound[i] != nullptr) continue;
      if (i < required) throw py::type_error(message("missing argument '", names[i], "'"));
      bound[i] = Py_True;
    }
    return bound;
  }

  PyObject* const* values;
  Py_ssize_t count;
  PyObject* keywords;
};

template <py::object (*kBody)(Model&, Arguments)>
PyMethodDef method(const char* name, const char* doc) {
  const auto call =
      +[](PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* names) {
        return guarded<PyObject*>(
            nullptr, [&] { return kBody(model_of(self), {values, count, names}).release().ptr(); });
      };
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
          METH_FASTCALL | METH_KEYWORDS, doc};
}

ngram::WordScore step(Model& model, Arguments arguments) {
  const auto [in, word, out] = arguments.bind({"in_state", "word", "out_state"}, 3);
  StateObject &before = state_of(in), &after = state_of(out);
  require(before.serial == model.serial || before.state.length == 0,
          "in_state was written by another model");
  const ngram::WordScore score = model.scorer.score(before.state, text_of(word), after.state);
  after.serial = model.serial;
  return score;
}

// Sets the three items of a new tuple.
py::object filled(PyObject* tuple, ngram::WordScore score) {
  if (tuple == nullptr) throw py::error_already_set();
  auto owned = py::reinterpret_steal<py::object>(tuple);
  PyTuple_SET_ITEM(tuple, 0, py::float_(score.log10_prob).release().ptr());
  PyTuple_SET_ITEM(tuple, 1, PyLong_FromLong(score.length));
  PyTuple_SET_ITEM(tuple, 2, PyBool_FromLong(score.unknown));
  return owned;
}

py::object base_score(Model& model, Arguments arguments) {
  return py::float_(step(model, arguments).log10_prob);
}

py::object base_full_score(Model& model, Arguments arguments) {
  const ngram::WordScore score = step(model, arguments);
  return filled(PyStructSequence_New(full_score_type), score);
}

std::tuple<std::string_view, bool, bool> sentence_of(Arguments arguments) {
  const auto [sentence, bos, eos] = arguments.bind({"sentence", "bos", "eos"}, 1);
  const auto truth = [](PyObject* flag) {
    return py::bool_(py::reinterpret_borrow<py::object>(flag));
  };
  return {text_of(sentence), truth(bos), truth(eos)};
}

py::object score(Model& model, Arguments arguments) {
  const auto [sentence, bos, eos] = sentence_of(arguments);
  return py::float_(model.scorer.total(sentence, bos, eos));
}

py::object full_scores(Model& model, Arguments arguments) {
  const auto [sentence, bos, eos] = sentence_of(arguments);
  py::list all;
  model.scorer.each(sentence, bos, eos,
                    [&](ngram::WordScore word) { all.append(filled(PyTuple_New(3), word)); });
  return py::iter(all);
}

template <bool kStarts>
py::object write_state(Model& model, Arguments arguments) {
  StateObject& target = state_of(arguments.bind({"state"}, 1)[0]);
  target.serial = model.serial;
  target.state = model.scorer.start();
  if (!kStarts) target.state.length = 0;
  return py::none();
}

int contains(PyObject* self, PyObject* word) {
  return guarded(-1, [&] { return int{model_of(self).scorer.knows(text_of(word))}; });
}

int initialise(PyObject* self, PyObject* arguments, PyObject*) {
  return guarded(-1, [&] {
    const auto [trie, vocabulary, start] =
        py::handle(arguments).cast<std::tuple<py::object, py::object, float>>();
    const auto& owned = trie.cast<const OwnedTrie&>();
    Model*& model = reinterpret_cast<ModelObject*>(self)->model;
    require(model == nullptr, "this Model is already loaded; make a new one");
    model = new Model{trie,
                      vocabulary,
                      owned.serial(),
                      {owned, vocabulary.cast<const text::Vocabulary&>(), start}};
    return 0;
  });
}

void destroy(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  delete reinterpret_cast<ModelObject*>(self)->model;
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* compare_states(PyObject* self, PyObject* other, int operation) {
  if (!PyObject_TypeCheck(other, state_type)) Py_RETURN_NOTIMPLEMENTED;
  Py_RETURN_RICHCOMPARE(state_of(self).key(), state_of(other).key(), operation);
}

Py_hash_t hash_state(PyObject* self) {
  const auto [serial, length, node] = state_of(self).key();
  return node * ngram::kMaxOrder + length;
}

PyObject* copy_state(PyObject* self, PyObject*) {
  StateObject* const copy = PyObject_New(StateObject, state_type);
  if (copy != nullptr) copy->serial = state_of(self).serial, copy->state = state_of(self).state;
  return reinterpret_cast<PyObject*>(copy);
}

template <typename T>
PyType_Slot slot(int which, T* value) {
  return {which, reinterpret_cast<void*>(value)};
}

PyTypeObject* add_type(py::module_& module, PyTypeObject* type) {
  if (type == nullptr || PyModule_AddType(module.ptr(), type) != 0) throw py::error_already_set();
  return type;
}

PyTypeObject* new_type(const char* name, int size, std::vector<PyType_Slot> slots) {
  slots.push_back(slot(Py_tp_new, PyType_GenericNew));
  slots.push_back({});
  PyType_Spec spec{name, size, 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
                   slots.data()};
  return reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
}

}  // namespace

void bind_kenlm(py::module_ module) {
  static PyMethodDef state_methods[] = {{"__copy__", copy_state, METH_NOARGS, nullptr},
                                        {"__deepcopy__", copy_state, METH_O, nullptr},
                                        {}};
  state_type = add_type(
      module, new_type("nextword._core.kenlm.State", sizeof(StateObject),
                       {slot(Py_tp_methods, state_methods), slot(Py_tp_richcompare, compare_states),
                        slot(Py_tp_hash, hash_state)}));

  static PyStructSequence_Field fields[] = {
      {"log_prob", nullptr}, {"ngram_length", nullptr}, {"oov", nullptr}, {}};
  static PyStructSequence_Desc full_score{"nextword._core.kenlm.FullScoreReturn", nullptr, fields,
                                          3};
  full_score_type = add_type(module, PyStructSequence_NewType(&full_score));

  static PyMethodDef model_methods[] = {
      method<score>("score",
                    "score($self, sentence, bos=True, eos=True)\n--\n\n"
                    "The sentence's log10 probability: after `<s>` if bos, with `</s>` if eos."),
      method<full_scores>("full_scores",
                          "full_scores($self, sentence, bos=True, eos=True)\n--\n\n"
                          "Yields each word's (log10 probability, n-gram length, is unknown)."),
      method<base_score>("BaseScore",
                         "BaseScore($self, in_state, word, out_state)\n--\n\n"
                         "The word's log10 probability. Writes the state after it."),
      method<base_full_score>("BaseFullScore", "As BaseScore, but returns a FullScoreReturn."),
      method<write_state<true>>("BeginSentenceWrite", "Makes a state that after `<s>`."),
      method<write_state<false>>("NullContextWrite", "Makes a state that of no context."),
      {}};
  add_type(module, new_type("nextword._core.kenlm.Scorer", sizeof(ModelObject),
                            {slot(Py_tp_methods, model_methods), slot(Py_tp_init, initialise),
                             slot(Py_tp_dealloc, destroy), slot(Py_sq_contains, contains)}));
}

}  // namespace nextword::bindings
