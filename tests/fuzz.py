"""Gives damaged files to the readers and to the model loader, under a cap on memory.

    python tests/fuzz.py --seconds 600 arpa model

A reader must give a usable result, or an error that names the file. Case n of a seed is always
the same file, so `--first n --cases 1` repeats a failure. After a crash or a hang, the file is
still in the folder that is printed first, and has the case's number in its name.
"""

import argparse
import faulthandler
import itertools
import random
import resource
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import nextword as nw
from nextword import storage
from nextword.vectors import Bilingual
from support.mutations import damaged_bytes, damaged_state
from support.tagged import conllu, tagged
from support.texts import sentences
from support.zoo import LINES, ZOO, answers, trained

_MEMORY_BYTES = 1 << 30  # beyond what the process has at the start
_HANG_SECONDS = 60


def _written(write, folder, **options):
    write(folder / "sample", **options)
    return (folder / "sample").read_bytes()


def _use_ngrams(model):
    answers("ngram", model)
    model.next_words("the")


def _read_text(path, choose):
    splitter = choose(["whitespace", "words", "characters", "verbatim"])
    return nw.Corpus(path, tokenizer=splitter, lowercase=choose([False, True]))


def _parsers(folder):
    """For each: good files, a function that reads one, and one that uses the result."""
    vectors, lines = trained("vectors").first(12), tagged(4)
    columns = "\n".join("".join(map("{} {}\n".format, *line)) for line in lines)
    return {
        "text": (["\n".join(sentences(12)).encode()], _read_text, list),
        "arpa": (
            [
                _written(nw.NgramLM(**settings).fit(sentences(5)).to_arpa, folder)
                for settings in ({"order": 1}, {"order": 3}, {"order": 4, "prune": [0, 0, 1]})
            ],
            lambda path, choose: nw.load(path, threads=choose([1, 2])),
            _use_ngrams,
        ),
        "vectors": (
            [
                _written(vectors.to_word2vec, folder, binary=False),
                _written(vectors.to_word2vec, folder, binary=True),
                _written(vectors.to_glove, folder),
            ],
            lambda path, choose: nw.WordVectors.from_word2vec(path, limit=choose([None, None, 5])),
            lambda read: read.neighbours(read.words[:1]),
        ),
        "conll": (
            [conllu(lines).encode(), columns.encode()],
            lambda path, _: nw.read_conll(path),
            list,
        ),
        "similarity": (
            [b"the\ta\t1.5\nthe\tto\t3\na\tto\t2\n", b'Word 1,Word 2,Human\nthe,a,1\n"to",a,2\n'],
            lambda path, _: vectors.evaluate_similarity(path),
            repr,
        ),
        "analogies": (
            [b": some\nthe a to on\nto on a the\n: more\na the on to\n"],
            lambda path, _: vectors.evaluate_analogies(path),
            repr,
        ),
        "dictionary": (
            [b"the a\nto on\na the\n", b'the,a\n"to",on\n'],
            lambda path, _: Bilingual(vectors, vectors).evaluate(path),
            repr,
        ),
    }


def _parser_case(samples, read, use):
    def case(path, chance):
        path.write_bytes(damaged_bytes(chance.choice(samples), chance))
        return "", lambda: read(path, chance.choice), use

    return case


def _model_case(folder):
    """The state is damaged before it is saved, so the checksum is right."""
    states = {}
    for name in ZOO:
        trained(name).save(folder / name)
        states[name] = storage.read(folder / name)

    def use(name, model):
        model.info()
        try:
            answers(name, model, LINES)
        except (KeyError, ValueError) as error:  # a valid model, but of other words or inputs
            if not any(
                reason in str(error) for reason in ("no vector", "the model takes", "finite")
            ):
                raise

    def case(path, chance):
        name = chance.choice(list(ZOO))
        state, entry = damaged_state(states[name], chance)
        storage.write(path, state)
        return f"{name} {entry}", lambda: nw.load(path), lambda model: use(name, model)

    return case


def _try(path, read, use):
    try:
        result = read()
    except (MemoryError, ValueError) as error:
        if path.name not in str(error) and "none of the dictionary" not in str(error):
            raise
    else:
        use(result)


def _fuzz(target, case, folder, options):
    """Returns the number of places at which a case failed."""
    end, places, count = time.monotonic() + options.seconds, set(), 0
    for number in itertools.islice(itertools.count(options.first), options.cases):
        if time.monotonic() > end:
            break
        path, count = folder / f"{target}-{number}", count + 1
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
        label, read, use = case(path, random.Random(f"{options.seed} {number}"))
        try:
            _try(path, read, use)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{frame.filename}:{frame.lineno}") not in places:
                print(f"{path.name} {label}: {error!r:.200} at {place}", flush=True)
                places.add(place)
                continue
        path.unlink()
    print(f"{target}: {count:,} cases, {len(places)} failures", flush=True)
    return len(places)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", help="by default, all")
    parser.add_argument("--seconds", type=float, default=30, help="for each target")
    parser.add_argument("--cases", type=int, help="for each target, at most")
    parser.add_argument("--first", type=int, default=0, help="the first case's number")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    print(folder := Path(tempfile.mkdtemp(prefix="nextword-fuzz-")), flush=True)
    faulthandler.enable()
    warnings.simplefilter("ignore")
    cases = {name: _parser_case(*parts) for name, parts in _parsers(folder).items()}
    cases["model"] = _model_case(folder)
    if unknown := set(options.targets) - set(cases):
        parser.error(f"{unknown.pop()} is not one of {', '.join(cases)}")
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + _MEMORY_BYTES,) * 2)
    if sum(_fuzz(name, cases[name], folder, options) for name in options.targets or cases):
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
