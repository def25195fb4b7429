"""The translator's quality, and its speed against the same model in PyTorch."""

import subprocess
import sys
import time
from functools import partial

from bench import Case, Job, Side, Trial, data, work_folder

PAIRS, ALONE, DIGITS = 4096, 100, 5


def texts(part: str):
    return data(f"multi30k/{part}.en"), data(f"multi30k/{part}.fr")


def saved():
    return work_folder("translation") / "multi30k.nw"


def train_once() -> None:
    if not saved().exists():
        command = [sys.executable, "-m", "nextword", "train", "translator", *texts("train")]
        subprocess.run([*command, "--valid", *texts("valid"), "-o", saved()], check=True)


def quality(trial: Trial, attention: bool) -> None:
    import nextword as nw

    with trial.timed():
        model = nw.Translator(attention=attention).fit(*texts("train"), valid=texts("valid"))
    trial.quality(
        greedy_bleu=model.evaluate(*texts("test"), beam=1).bleu,
        beam_bleu=model.evaluate(*texts("test"), beam=5).bleu,
    )
    if attention:
        model.save(saved())


def rows_of_digits(images, labels, count: int):
    """Pictures of 1 to DIGITS digits side by side, as their columns; and the digits in words."""
    import numpy as np

    random, columns = np.random.default_rng(0), images.reshape(-1, 28, 28).transpose(0, 2, 1)
    rows = [random.integers(len(images), size=n) for n in random.integers(DIGITS, size=count) + 1]
    return [columns[row].reshape(-1, 28) for row in rows], [labels[row].tolist() for row in rows]


def digits(trial: Trial) -> None:
    import nextword as nw
    from bench.jobs import _mnist

    parts = _mnist.load()
    train, test = rows_of_digits(*parts[:2], 20_000), rows_of_digits(*parts[2:], 1000)
    with trial.timed():
        model = nw.Translator(embedding=64, hidden=128, dropout=0.1, epochs=4).fit(*train)
    trial.quality(rows_right=model.evaluate(*test).exact)


def untrained():
    """A translator over the whole text's vocabularies, and the first pairs in its ids."""
    import nextword as nw

    whole = [nw.Corpus(path) for path in texts("train")]
    model = nw.Translator(time_limit=1e-9, learning_rate=1e-12).fit(*whole)
    part = [text.lines(slice(PAIRS)).over(text.choose_vocabulary(2)) for text in whole]
    return model.set_params(time_limit=None, learning_rate=None), *part


def our_training(trial: Trial) -> None:
    model, source, target = untrained()
    last = model.set_params(epochs=2).partial_fit(source, target).history[-1]
    trial.rate(len(target.ids) / last["seconds"], "tokens/s")
    trial.quality(loss=last["loss"])


def in_pytorch(model):
    import torch

    from bench.jobs._torch_translator import Translator

    torch.set_flush_denormal(True)
    weights = model.get_weights()
    return Translator(len(weights["embedding"]), len(weights["output"])).set_weights(weights)


def their_training(trial: Trial, bfloat16: bool) -> None:
    model, source, target = untrained()
    epochs = in_pytorch(model).epochs(source, target, 2, bfloat16)
    next(epochs)
    start, loss = time.perf_counter(), next(epochs)
    trial.rate(len(target.ids) / (time.perf_counter() - start), "tokens/s")
    trial.quality(loss=loss)


def our_translation(model, beam: int, alone: bool):
    if alone:
        return lambda lines: [model.translate(line, beam) for line in lines]
    return partial(model.translate_all, beam=beam)


def their_translation(model, beam: int, alone: bool, bfloat16: bool):
    import torch

    import nextword as nw
    from bench.jobs._torch_translator import lines_of

    network = in_pytorch(model).eval().to(torch.bfloat16 if bfloat16 else torch.float32)
    source, target = (nw.Corpus(path).choose_vocabulary(2) for path in texts("train"))
    words = list(target)

    def translate(lines):
        ids = lines_of(nw.Corpus(lines).over(source))
        found = network.translate(ids, beam, 1 if alone else 128)
        return [" ".join(words[i] for i in line) for line in found]

    return translate


def search(trial: Trial, prepare, beam: int, alone: bool) -> None:
    import nextword as nw
    from nextword.sequence.bleu import bleu

    lines, references = (
        path.read_text("utf-8").splitlines()[: ALONE if alone else None] for path in texts("test")
    )
    translate = prepare(nw.load(saved()), beam, alone)
    translate(lines)
    start, found = time.perf_counter(), translate(lines)
    trial.rate(len(lines) / (time.perf_counter() - start), "sentences/s")
    trial.quality(bleu=bleu(found, references))


def peers(side, target: float | None) -> list[Side]:
    return [
        Side(f"PyTorch, {name}", side(name == "bfloat16"), target, packages=["torch", "sacrebleu"])
        for name in ("float32", "bfloat16")
    ]


def searching(name: str, beam: int, alone: bool, target: float | None) -> Case:
    def side(prepare):
        return partial(search, prepare=prepare, beam=beam, alone=alone)

    theirs = peers(lambda bfloat16: side(partial(their_translation, bfloat16=bfloat16)), target)
    return Case(name, [Side("nextword", side(our_translation), setup=train_once), *theirs])


def once(name: str, run) -> Case:
    return Case(name, [Side("nextword", run, max_repeats=1, packages=["sacrebleu"])])


JOB = Job(
    "Translation",
    f"""
    `attention` and `no-attention` train the default `Translator` on `multi30k`, English to French,
    and give sacrebleu's BLEU on the tokenised test set: greedy, and with a beam of 5. `digits`
    reads rows of 1 to {DIGITS} `mnist` digits a column of pixels at a time, and is tested on rows
    of unseen images.

    `train` is the second of two epochs on the first {PAIRS:,} pairs, over the whole text's
    vocabularies and from the same weights. PyTorch has the same batches by length and a fused
    optimiser, and its encoder reads the padding, which is faster than packing.

    The other cases translate the test set from strings to strings, with the same trained weights,
    and time a second pass. `alone` gives {ALONE} sentences one at a time, with a beam of 5. PyTorch
    takes 128 sentences of like length at once, and multiplies only the live hypotheses.
    """,
    [
        once("attention", partial(quality, attention=True)),
        once("no-attention", partial(quality, attention=False)),
        once("digits", digits),
        Case(
            "train",
            [
                Side("nextword", our_training),
                *peers(lambda bfloat16: partial(their_training, bfloat16=bfloat16), 2),
            ],
        ),
        searching("beam-5", 5, False, 3),
        searching("greedy", 1, False, None),
        searching("alone", 5, True, 3),
    ],
)
