"""Every public function, with each argument in turn empty, of a wrong type or out of range.

Whether a value is refused is for each subject's own tests. Here, a refusal must explain itself.
"""

import copy
import functools
import inspect
import re
import traceback

import matplotlib.pyplot as plt
import numpy as np
import pytest

import nextword as nw
from nextword import analysis, kernels, nn, plot, vectors
from nextword.compat import kenlm
from support.parallel import pairs
from support.tagged import conllu, tagged
from support.zoo import LINES, POINTS, ZOO, trained

WRONG = [None, "", [], b"a", -1, 0, 2**70, 0.5, float("nan"), object(), [None]]
TEXT, TARGET = pairs(40)
LABELS = POINTS[:, 0].astype(int)
MATRIX = np.ones((2, 2), np.float32)

# Python's and NumPy's own words, where they name the type or the value that is wrong.
PLAIN = re.compile(
    r"object is not (iterable|callable)|object cannot be interpreted as an integer|has no len\(\)"
    r"|expected str, bytes or os.PathLike|argument must be a string or a real number"
    r"|could not convert string to float|No such file|Is a directory"
    r"|(must|should) be .*, not |did not come from this model|indices must be integers"
)
# Not for users to call, or with results that need no checks: records, and hooks to override.
LEFT_OUT = re.compile(
    r"(Evaluation|\w+Result|PMIComparison|Ablation|Activity|Probe|Recall|LSTMStates|LSTMGradients"
    r"|Cooccurrences|SparseMatrix|SubwordVectors|NgramCounts|LanguageModel|Tensor|concatenate)$"
)


@functools.cache
def network(*shape):
    model = nn.Sequential([nn.layers.Dense(3, "tanh"), nn.layers.Dense(1, "sigmoid")], seed=0)
    model.compile("sgd", "mse")
    model.fit(POINTS[:, : shape[0]], LABELS, verbose=0)
    return model


def subjects():
    """Objects whose methods are public, by name."""
    counted = vectors.count_cooccurrences(TEXT, min_count=1)
    line_vectors = np.arange(len(TEXT))[:, None]
    return {name: trained(name) for name in ZOO if name != "quantised-ngram"} | {
        **{
            n: ZOO[n].new().fit(TEXT, line_vectors=line_vectors)
            for n in ("recurrent", "feed-forward")
        },
        "corpus": nw.Corpus(TEXT),
        "vocabulary": nw.Vocabulary(["the", "cat"]),
        "counts": nw.count_ngrams(TEXT, 2),
        "cooccurrences": counted,
        "sparse-matrix": counted.matrix,
        "sparse-vectors": vectors.SparseVectors(dim=4, iterations=1).fit(trained("vectors")),
        "ppmi": vectors.PPMI(dim=2, min_count=1),
    }


def good_values():
    """What each required parameter takes: by its name, or by the end of `function:name`."""
    words, lstm = trained("vectors"), trained("recurrent")
    gates = np.ones((2, 8), np.float32)
    width = len(vectors.count_cooccurrences(TEXT, min_count=1).words)
    groups = {
        "text source source_text sentences among candidates": TEXT,
        "target target_text": TARGET,
        "sentence context": LINES[0],
        "word first second ngram value": "the",
        "words queries": ["the", "cat", "a"],
        "order count k units filters kernel_size input_dim output_dim": 2,
        "vectors base Bilingual:source Bilingual:target from_dictionary:source": words,
        "from_dictionary:target from_parallel_text:source from_parallel_text:target": words,
        "model": lstm,
        "models": [lstm],
        "mixture": nw.Mixture([trained("ngram")]),
        "state": None,
        "x states": POINTS,
        "y correlated_units:values": LABELS,
        "a b logits matrix": MATRIX,
        "heat_map:values": POINTS[:3],
        "targets ids": np.array([0, 1], np.int32),
        "w u": gates,
        "lstm:x lstm_backward:x d_hidden": MATRIX[None],
        "lstm_step:x": MATRIX,
        "lstm_backward:states": kernels.lstm(MATRIX[None], gates, gates),
        "WordVectors:matrix": POINTS[:3],
        "vocabulary other": nw.Vocabulary(["the", "cat"]),
        "which": np.array([0]),
        "dense": np.ones((width, 2), np.float32),
        "data train": tagged(9),
        "probe:train probe:test": [(line.split(), line.split()) for line in TEXT],
        "dictionary": [(word, each) for word in words for each in (word, word.upper())],
        "path": "written",
        "load:path Model:path": "ngram.nw",
        "read_conll:path": "tagged.conllu",
        "from_word2vec:path": "words.vec",
        "evaluate_analogies:path": "analogies.txt",
        "evaluate_similarity:path": "pairs.txt",
        "compare_with_pmi:model": trained("word2vec"),
        "gradient_by_distance:data": TEXT,
        "line_vectors": [1.0],
        "cell": "lstm",
        "activation": "tanh",
        "rate": 0.5,
        "shape input_shape": (None, 4),
        "layer": nn.layers.LSTM(2),
        "add:layer": nn.layers.Dense(2),
        "from_parallel_text:target_text": TEXT,
        "arrays": trained("sequential").get_weights(),
        "function": lambda x: x.sum(),
        "inputs": [MATRIX],
        "sequences": [[1], [1, 2]],
        "to_categorical:x": LABELS,
        "alignment": trained("translator").align(LINES[0]),
        "ablation": analysis.ablate_words(lstm, LINES[0]),
        "probe": analysis.Probe(0.9, 0.8, 0.5),
        "curves": {"a": [1.0, 0.5]},
        "runs": [2.0, 1.0],
        "perplexity_by_time:models": {"a": (1.0, 9.0)},
        "basis:model fitted_curve:models": network(1),
        "basis:x fitted_curve:x": POINTS[:, :1],
        "decision_boundary:model hidden_representation:model": network(2),
        "decision_boundary:x hidden_representation:x": POINTS[:, :2],
        "filters:model": trained("rbm"),
    }
    return {name: value for names, value in groups.items() for name in names.split()}


QUICK = {
    "recall": {"steps": 1, "distance": 2},
    "sample": {"steps": 1},
    "generate": {"max_words": 2},
    "compare_with_pmi": {"min_count": 1},
    "word_map": {"words": ["the", "cat"]},
    "compile": {"loss": "mse"},
    "most_similar": {"positive": "the"},
    "train_jointly": {"dim": 4, "min_count": 1, "sample": 0},
    "pruned": {"threshold": 1e-3},
    "gradient_by_distance": {"distance": 2},
}
ENDLESS = {"steps", "epochs", "max_words", "iterations"}  # a huge number only takes long


def _method(subject, name):
    changes = re.search("fit|add|build|compile|set_", name)
    return getattr(copy.deepcopy(subject) if changes else subject, name)


def functions():
    """Each public function and class, and each method, as a way to get it afresh."""
    modules = nw, vectors, nn, nn.layers, nn.optimizers, analysis, kernels, plot
    found = {name: getattr(module, name) for module in modules for name in module.__all__}
    found |= {f.__name__: f for f in (nn.utils.to_categorical, nn.utils.pad_sequences, kenlm.Model)}
    for name, function in found.items():
        if callable(function) and not LEFT_OUT.match(name):
            yield name, lambda function=function: function
    for label, subject in subjects().items():
        for name, _ in inspect.getmembers(type(subject), callable):
            if not name.startswith("_"):
                yield f"{label}.{name}", functools.partial(_method, subject, name)


FUNCTIONS = dict(functions())


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arguments")
    trained("ngram").save(folder / "ngram.nw")
    trained("vectors").to_word2vec(folder / "words.vec")
    (folder / "tagged.conllu").write_text(conllu(tagged(3)))
    (folder / "analogies.txt").write_text("the a to on\n")
    (folder / "pairs.txt").write_text("the a 1\nthe to 2\na to 3\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(analysis.probing, "_STEPS", 1)
        yield good_values()


def explains(error):
    """Whether nextword chose the message, or it is one of the plain ones."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    if "nextword" in frame.filename and frame.line.startswith("raise "):
        return True
    if frame.filename == kernels.__file__:  # for speed, only the binding checks their arguments
        return isinstance(error, TypeError | ValueError)
    from_core = "nextword" in frame.filename and "core" in frame.line
    return PLAIN.search(str(error)) or (from_core and type(error) in (ValueError, MemoryError))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("label", FUNCTIONS)
def test_a_refusal_says_what_is_wrong(label, good):
    get, name = FUNCTIONS[label], label.rpartition(".")[2]
    parameters = [
        each
        for each in inspect.signature(get()).parameters.values()
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    required = [each.name for each in parameters if each.default is each.empty]
    usual = {key: good.get(f"{name}:{key}", good.get(key)) for key in required}
    usual |= QUICK.get(name, {})
    if name == "step":
        usual["state"] = get().__self__.start()
    get()(**usual)
    faults = {}
    for key in (each.name for each in parameters):
        is_array = isinstance(usual.get(key), np.ndarray)
        for value in [*WRONG, usual[key][:0]] if is_array else WRONG:
            if key in ENDLESS and value is WRONG[6]:
                continue
            try:
                get()(**usual | {key: value})
            except Exception as error:
                if not explains(error):
                    faults.setdefault(f"{key}: {error!r:.90}", f"{value!r:.12}")
            plt.close("all")
    assert not faults, "\n".join(f"{label} {what} <- {value}" for what, value in faults.items())
