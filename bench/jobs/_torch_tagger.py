"""The tagger in PyTorch. Batches hold sentences of one length, so nothing is packed or masked."""

import itertools
from collections import defaultdict

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from nextword.text.features import functions

FEATURES = [str.lower, *functions(["shape", "affixes"])]


class Network(nn.Module):
    def __init__(self, rows, tags, encoder, embedding=96, hidden=128):
        super().__init__()
        self.embedding = nn.EmbeddingBag(rows + 1, embedding, mode="sum", sparse=True)
        nn.init.zeros_(self.embedding.weight[0])  # padding_idx would leave the fast path
        nn.init.normal_(self.embedding.weight[1:], std=0.1)
        self.dropout, self.encoder = nn.Dropout(0.2 if encoder == "cnn" else 0.3), encoder
        if encoder == "cnn":  # a product over windows is quicker here than Conv1d
            self.body = nn.ModuleList(nn.Linear(3 * n, hidden) for n in (embedding, hidden))
        else:
            self.body = nn.LSTM(embedding, hidden, batch_first=True, bidirectional=True)
        self.output = nn.Linear(hidden if encoder == "cnn" else 2 * hidden, tags)

    @classmethod
    def like(cls, weights):
        """With the weights that a nextword tagger's `get_weights` gives."""
        (rows, embedding), (width, tags) = weights["embedding"].shape, weights["output"].shape
        is_cnn = "layer0.filters" in weights
        self = cls(rows, tags, "cnn" if is_cnn else "bilstm", embedding, width // (2 - is_cnn))
        self.requires_grad_(False)
        places = {"embedding": self.embedding.weight[1:], "output": self.output.weight.T}
        places["output.bias"] = self.output.bias
        if is_cnn:
            for i, layer in enumerate(self.body):
                places |= {f"layer{i}.filters": layer.weight.T, f"layer{i}.bias": layer.bias}
        else:
            for name, (inputs, recurrent, bias, other) in zip(
                ("layer0", "layer0.back"), self.body.all_weights, strict=True
            ):
                places |= {f"{name}.input": inputs.T, f"{name}.recurrent": recurrent.T}
                places[f"{name}.bias"] = bias
                other.zero_()
        for name, values in weights.items():
            places[name].copy_(torch.from_numpy(values))
        return self

    def forward(self, ids):
        """From (sentences, words, features), where 0 is no feature."""
        bags = ids.flatten(0, 1)
        kept = (torch.rand(bags.shape) >= 0.3).float() if self.training else None
        x = self.dropout(self.embedding(bags, per_sample_weights=kept).unflatten(0, ids.shape[:2]))
        if self.encoder != "cnn":
            return self.output(self.dropout(self.body(x)[0]))
        for layer in self.body:
            wide = functional.pad(x, (0, 0, 1, 1))
            x = self.dropout(layer(torch.cat([wide[:, :-2], x, wide[:, 2:]], -1)).relu_())
        return self.output(x)


def batches(sentences, tokens, random=None):
    """For each batch, its sentences' numbers, and their words' places among all the words."""
    lengths = np.array([len(words) for words in sentences])
    starts, groups = np.cumsum(lengths) - lengths, []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        rows = rows if random is None else random.permutation(rows)
        parts = np.array_split(rows, min(max(round(len(rows) * length / tokens), 1), len(rows)))
        groups += [(part, starts[part, None] + np.arange(length)) for part in parts]
    return groups if random is None else [groups[i] for i in random.permutation(len(groups))]


class Tagger:
    def __init__(self, encoder, bfloat16):
        self.encoder, self.bfloat16 = encoder, bfloat16

    def encode(self, sentences):
        """Each word's feature ids. Those of a training word are worked out only once."""
        rows, new = self.rows.copy(), []
        words = list(itertools.chain.from_iterable(sentences))
        for word in words:
            if word not in rows:
                rows[word] = len(rows)
                new.append([self.values.get((i, f(word)), 0) for i, f in enumerate(FEATURES)])
        table = np.concatenate([self.table, np.array(new, np.int64).reshape(-1, len(FEATURES))])
        return table[[rows[word] for word in words]]

    def fit(self, data, epochs):
        sentences, random = [words for words, _ in data], np.random.default_rng(0)
        self.rows = {w: i for i, w in enumerate(dict.fromkeys(itertools.chain(*sentences)))}
        self.values = defaultdict(itertools.count(1).__next__)
        self.table = np.array(
            [[self.values[i, f(word)] for i, f in enumerate(FEATURES)] for word in self.rows]
        )
        ids = self.encode(sentences)
        self.tags, tags = np.unique([t for _, tags in data for t in tags], return_inverse=True)
        hidden = 192 if self.encoder == "cnn" else 128
        network = Network(len(self.values), len(self.tags), self.encoder, 96, hidden)
        table, *dense = network.parameters()
        updates = [
            torch.optim.AdamW(dense, betas=(0.9, 0.99), weight_decay=0.1, fused=True),
            torch.optim.SparseAdam([table], betas=(0.9, 0.99)),
        ]
        plan = [places for _ in range(epochs) for _, places in batches(sentences, 512, random)]
        for step, places in enumerate(plan):
            with torch.autocast("cpu", enabled=self.bfloat16):
                logits = network(torch.from_numpy(ids[places])).flatten(0, 1)
                loss = functional.cross_entropy(logits, torch.from_numpy(tags[places.ravel()]))
            network.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(dense, 1.0, foreach=True)
            for update in updates:
                update.param_groups[0]["lr"] = 0.005 * min((step + 1) / 100, 1 - step / len(plan))
                update.step()
        self.network = network.eval()
        return self

    @torch.inference_mode()
    def tag_many(self, sentences, tokens=2048):
        ids, tagged = self.encode(sentences), [None] * len(sentences)
        with torch.autocast("cpu", enabled=self.bfloat16):
            for rows, places in batches(sentences, tokens):
                best = self.network(torch.from_numpy(ids[places])).argmax(-1).numpy()
                for row, tags in zip(rows, self.tags[best].tolist(), strict=True):
                    tagged[row] = tags
        return tagged
