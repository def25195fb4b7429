"""The neural language models in PyTorch, as its own examples write them."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class Window(nn.Module):
    """A feed-forward body, called as a recurrent one is. Its memory is the last words' vectors."""

    num_layers = 0

    def __init__(self, embedding, hidden, context):
        super().__init__()
        self.context, self.hidden = context, nn.Linear(context * embedding, hidden)

    def forward(self, x, memory):
        before = x.new_zeros(self.context - 1, *x.shape[1:]) if memory is None else memory
        both = torch.cat([before, x])
        return self.hidden(both.unfold(0, self.context, 1).flatten(2)).tanh(), both[len(x) :]


class Network(nn.Module):
    def __init__(
        self, words, embedding, hidden, tied, layers=1, dropout=0.0, cell="lstm", context=None
    ):
        super().__init__()
        self.embedding = nn.Embedding(words, embedding)
        self.dropout = nn.Dropout(dropout)
        if context:
            self.body = Window(embedding, hidden, context)
        else:
            kind = nn.LSTM if cell == "lstm" else nn.RNN
            self.body = kind(embedding, hidden, layers, dropout=dropout if layers > 1 else 0)
        projected = tied and hidden != embedding
        self.projection = nn.Linear(hidden, embedding, bias=False) if projected else nn.Identity()
        self.output = nn.Linear(embedding if tied else hidden, words)
        if tied:
            self.output.weight = self.embedding.weight
        for weight in (self.embedding.weight, self.output.weight):
            nn.init.uniform_(weight, -0.1, 0.1)
        for i in range(self.body.num_layers):  # PyTorch has two biases where one will do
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
        memory = tuple(m.detach() for m in memory) if isinstance(memory, tuple) else memory.detach()
        return self.output(self.projection(self.dropout(x))), memory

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

    def fit(self, ids, batch_size, bptt, optimizer, learning_rate, clip, bfloat16):
        """One epoch on nextword's schedule. Returns the mean loss."""
        counts = np.bincount(ids, minlength=len(self.output.bias)) + 0.5
        self.output.bias.data = torch.tensor(np.log(counts / counts.sum()), dtype=torch.float32)
        ids = torch.tensor(ids[: len(ids) // batch_size * batch_size].astype(np.int64))
        inputs, targets = (x.view(batch_size, -1).T.contiguous() for x in (ids.roll(1), ids))
        update, memory, losses = self.optimizer(optimizer), None, []
        windows = list(zip(inputs.split(bptt), targets.split(bptt), strict=True))
        warm_up = min(100, -(-len(windows) // 10))
        for step, (x, y) in enumerate(windows):
            with torch.autocast("cpu", enabled=bfloat16):
                logits, memory = self(x, memory)
                loss = self.loss(logits, y)
            rate = learning_rate * min((step + 1) / warm_up, 1) * (1 - step / len(windows))
            self.step(loss, update, rate, clip)
            losses.append(loss.item())
        return float(np.mean(losses))

    @torch.inference_mode()
    def score(self, lines, batch_size=32):
        """The log probability of each line of ids, in batches of about one length."""
        scores, order = np.empty(len(lines)), np.argsort([len(line) for line in lines])
        for chosen in np.array_split(order, -(-len(lines) // batch_size)):
            rows = [torch.tensor(lines[i], dtype=torch.int64) for i in chosen]
            targets = nn.utils.rnn.pad_sequence(rows, padding_value=-100)
            logits, _ = self(functional.pad(targets[:-1].clamp(min=0), (0, 0, 1, 0), value=1))
            losses = functional.cross_entropy(
                logits.flatten(0, 1), targets.flatten(), reduction="none"
            )
            scores[chosen] = -losses.view(targets.shape).float().sum(0).numpy()
        return scores

    @torch.inference_mode()
    def generate(self, count):
        word, memory = torch.ones(1, 1, dtype=torch.int64), None
        for _ in range(count):
            logits, memory = self(word, memory)
            cumulative = logits[0, 0].float().softmax(0).cumsum(0)
            word = torch.searchsorted(cumulative, torch.rand(1, 1) * cumulative[-1])
