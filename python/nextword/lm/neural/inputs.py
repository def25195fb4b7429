"""From words to the vectors that a network reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nextword._core import nn as ops
from nextword._core.nn import Tensor
from nextword.arrays import Floats, Ids
from nextword.lm.neural.parts import Arrays, Layout, Noise, Random, Weights, uniform
from nextword.text import Vocabulary
from nextword.text.features import Feature, feature_ids, functions
from nextword.vectors import WordVectors


def check_setting(name: str, value: Any) -> None:
    """Checks `features` and `pretrained`, whose annotations cannot."""
    if name == "features":
        functions(value)
    elif name == "pretrained" and not isinstance(value, WordVectors | None):
        raise TypeError(f"pretrained must be a WordVectors, not {type(value).__name__}")


def initialise(
    vocabulary: Vocabulary,
    width: int,
    pretrained: WordVectors | None,
    features: Sequence[Feature],
    line_vectors: Floats | None,
    random: Random,
) -> tuple[Arrays, Layout]:
    """The first weights. The features start at nothing, so that they can only add."""
    arrays = {"embedding": uniform(random, 0.1, len(vocabulary), width)}
    layout: dict[str, Any] = {}
    if pretrained is not None:
        known = [i for i, word in enumerate(vocabulary) if word in pretrained]
        if not known:
            raise ValueError("the pretrained vectors have none of the vocabulary's words")
        rows = np.array([pretrained[vocabulary[i]] for i in known])
        arrays["embedding"] *= rows.std() / arrays["embedding"].std()
        arrays["embedding"][known] = rows
    if features:
        layout["feature_ids"] = ids = feature_ids(vocabulary, features)
        arrays["features"] = np.zeros((ids.max() + 1, width), np.float32)
    if line_vectors is not None:
        # Vectors on any scale then move the input by about as much as a word does.
        layout["line_mean"] = mean = line_vectors.mean(0, np.float64).astype(np.float32)
        layout["line_scale"] = 1 / (float(np.linalg.norm(line_vectors - mean, axis=1).mean()) or 1)
        arrays["line"] = np.zeros((len(mean), width), np.float32)
    return arrays, layout


def embed(
    weights: Weights, layout: Layout, words: Ids, line_vectors: Floats | None, noise: Noise
) -> Tensor:
    """embedding[word] + mean(features[its features]) + its line's vector @ line.

    `words` is (steps, streams, ...) and `line_vectors` is (steps, streams, size).
    """
    x = ops.embedding(weights["embedding"], words)
    if noise.word_dropout:  # every use of a word in the step goes together
        kept = noise.drop(Tensor(np.ones(weights["embedding"].shape[0])), noise.word_dropout)
        x = x * kept.numpy()[words, None]
    if "features" in weights:
        each = ops.embedding(weights["features"], layout["feature_ids"][words.ravel()])
        x = x + ops.mean_pool(each, 1, each.shape[1]).reshape(x.shape)
    if line_vectors is not None:
        standard = Tensor((line_vectors - layout["line_mean"]) * layout["line_scale"])
        added = ops.dense(standard, weights["line"])
        x = x + added.reshape(*words.shape[:2], *[1] * (words.ndim - 2), -1)
    return x
