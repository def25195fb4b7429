"""The neural language models in PyTorch, as its own examples write them."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class Network(nn.Module):
    def __init__(self, words, embedding, hidden, layers, tied, dropout=0.0):
        super().__init__()
        self.embedding = nn.Embedding(words, embedding)
        self.dropout = nn.Dropout(dropout)
        self.body = nn.LSTM(embedding, hidden, layers, dropout=dropout if layers > 1 else 0)
        projected = tied and hidden != embedding
        self.projection = nn.Linear(hidden, embedding, bias=False) if projected else nn.Identity()
        self.output = nn.Linear(embedding if tied else hidden, words)
        if tied:
            self.output.weight = self.embedding.weight
        for weight in (self.embedding.weight, self.output.weight):
            nn.init.uniform_(weight, -0.1, 0.1)
        for i in range(layers):  # PyTorch has two biases where one will do
            getattr(self.body, f"bias_hh_l{i}").requires_grad_(False).zero_()

    @torch.no_grad()
    def set_weights(self, weights):
        """Takes what a nextword model's `get_weights` gives."""
        places = {"embedding": self.embedding.weight, "output": self.output.weight}
        places["output.bias"] = self.output.bias
        if "projection" in weights:
            places["projection"] = self.projection.weight.T
        for i in range(self.body.num_layers):
            places[f"layer{i}.input"] = getattr(self.body, f"weight_ih_l{i}").T
            places[f"layer{i}.recurrent"] = getattr(self.body, f"weight_hh_l{i}").T
            places[f"layer{i}.bias"] = getattr(self.body, f"bias_ih_l{i}")
        for name, values in weights.items():
            places[name].copy_(torch.from_numpy(values))

    def forward(self, words, memory=None):
        x, memory = self.body(self.dropout(self.embedding(words)), memory)
        return self.output(self.projection(self.dropout(x))), tuple(m.detach() for m in memory)

    def loss(self, logits, targets):
        return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def optimizer(self, rule):
        trained = [p for p in self.parameters() if p.requires_grad]
        if rule == "sgd":
            return torch.optim.SGD(trained, fused=True)
        groups = [
            {"params": [p for p in trained if p.dim() > 1], "weight_decay": 0.1},
            {"params": [p for p in trained if p.dim() == 1], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def step(self, loss, optimizer, rate, clip):
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters(), clip, foreach=True)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()

    def fit(self, ids, batch_size, bptt, optimizer, learning_rate, clip):
        """One epoch on nextword's schedule. Returns the mean loss."""
        counts = np.bincount(ids, minlength=len(self.output.bias)) + 0.5
        self.output.bias.data = torch.tensor(np.log(counts / counts.sum()), dtype=torch.float32)
        ids = torch.tensor(ids[: len(ids) // batch_size * batch_size].astype(np.int64))
        inputs, targets = (x.view(batch_size, -1).T.contiguous() for x in (ids.roll(1), ids))
        update, memory, losses = self.optimizer(optimizer), None, []
        windows = list(zip(inputs.split(bptt), targets.split(bptt), strict=True))
        warm_up = min(100, -(-len(windows) // 10))
        for step, (x, y) in enumerate(windows):
            logits, memory = self(x, memory)
            loss = self.loss(logits, y)
            rate = learning_rate * min((step + 1) / warm_up, 1) * (1 - step / len(windows))
            self.step(loss, update, rate, clip)
            losses.append(loss.item())
        return float(np.mean(losses))
