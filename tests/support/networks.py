"""Small networks, written so that `nextword.nn` or `keras` can be given as `k`."""

import numpy as np

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(6, 5)).astype(np.float32)
SEQUENCES = RANDOM.normal(size=(6, 9, 3)).astype(np.float32)
IDS = RANDOM.integers(1, 11, (6, 9)) * (RANDOM.random((6, 9)) > 0.3)


def masked(k):
    return k.layers.Embedding(11, 4, mask_zero=True, embeddings_initializer="glorot_normal")


# name: (input, the layers)
NETWORKS = {
    **{
        f"dense {f}": (
            VECTORS,
            lambda k, f=f: [k.layers.Dense(7, f), k.layers.Dense(2, use_bias=False)],
        )
        for f in ("linear", "sigmoid", "tanh", "relu", "softplus", "softmax")
    },
    "activation": (
        VECTORS,
        lambda k: [k.layers.Dense(3), k.layers.Dropout(0.0), k.layers.Activation("tanh")],
    ),
    "l2": (VECTORS, lambda k: [k.layers.Dense(3, kernel_regularizer=k.regularizers.L2(0.1))]),
    "frozen": (VECTORS, lambda k: [k.layers.Dense(3, trainable=False), k.layers.Dense(2)]),
    "flatten": (IDS, lambda k: [k.layers.Embedding(11, 2), k.layers.Flatten(), k.layers.Dense(2)]),
    "conv": (
        SEQUENCES,
        lambda k: [k.layers.Conv1D(4, 3, activation="tanh"), k.layers.Conv1D(2, 2, 2)],
    ),
    "conv same": (SEQUENCES, lambda k: [k.layers.Conv1D(4, 4, 2, "same")]),
    "conv causal": (
        SEQUENCES,
        lambda k: [k.layers.Conv1D(4, 3, padding="causal", dilation_rate=2)],
    ),
    "max pooling": (SEQUENCES, lambda k: [k.layers.Dense(4), k.layers.MaxPooling1D(3, 2, "same")]),
    "average pooling": (SEQUENCES, lambda k: [k.layers.Dense(4), k.layers.AveragePooling1D(2)]),
    "global max": (SEQUENCES, lambda k: [k.layers.Dense(4), k.layers.GlobalMaxPooling1D()]),
    "global average": (SEQUENCES, lambda k: [k.layers.Dense(4), k.layers.GlobalAveragePooling1D()]),
    "masked average": (IDS, lambda k: [masked(k), k.layers.GlobalAveragePooling1D()]),
    "rnn": (
        SEQUENCES,
        lambda k: [k.layers.SimpleRNN(4, return_sequences=True), k.layers.SimpleRNN(2, "sigmoid")],
    ),
    "lstm": (
        SEQUENCES,
        lambda k: [k.layers.LSTM(4, return_sequences=True), k.layers.LSTM(2, go_backwards=True)],
    ),
    "masked lstm": (IDS, lambda k: [masked(k), k.layers.LSTM(3)]),
    "masked rnn": (IDS, lambda k: [masked(k), k.layers.Bidirectional(k.layers.SimpleRNN(3))]),
    "masked loss": (
        IDS,
        lambda k: [masked(k), k.layers.LSTM(3, return_sequences=True), k.layers.Dense(2)],
    ),
    "bidirectional": (IDS, lambda k: [masked(k), k.layers.Bidirectional(k.layers.LSTM(3))]),
    "bidirectional steps": (
        IDS,
        lambda k: [
            masked(k),
            k.layers.Bidirectional(k.layers.LSTM(3, return_sequences=True), "ave"),
        ],
    ),
}


def build(k, name, **options):
    """The network, and its input."""
    x, layers = NETWORKS[name]
    return k.Sequential([k.Input(x.shape[1:]), *layers(k)], **options), x
