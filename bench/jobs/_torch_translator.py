"""nextword's translator in PyTorch, with the same batches, schedule and beam search."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import rnn

from bench.jobs._torch_lm import Network
from nextword.sequence.batches import Sequences
from nextword.sequence.encoder_decoder import Pairs

END, PADDING = 1, -100


def lines_of(corpus):
    return torch.tensor(corpus.ids.astype(np.int64)).split(np.diff(corpus.offsets).tolist())


def padded(lines, rows):
    return rnn.pad_sequence([lines[i] for i in rows], padding_value=PADDING)


class Translator(nn.Module):
    optimizer, step = Network.optimizer, Network.step

    def __init__(self, source_words, target_words, size=256, dropout=0.25):
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(source_words, size), nn.Dropout(dropout)
        self.encoder = nn.LSTM(size, size // 2, bidirectional=True)
        self.decoder, self.combine = nn.LSTM(size, size), nn.Linear(2 * size, size)
        self.output = nn.Linear(size, target_words)
        nn.init.normal_(self.embedding.weight, 0, 0.1)
        nn.init.uniform_(self.output.weight, -0.1, 0.1)
        for name, weight in self.named_parameters():  # PyTorch has two biases where one will do
            if "bias_hh" in name:
                weight.requires_grad_(False).zero_()

    @torch.no_grad()
    def set_weights(self, weights):
        """Takes what a nextword translator's `get_weights` gives."""
        places = {"embedding": self.embedding.weight, "output": self.output.weight}
        places |= {"output.bias": self.output.bias, "decoder.combine": self.combine.weight.T}
        places["decoder.combine.bias"] = self.combine.bias
        for name, layer, end in [
            ("encoder", self.encoder, "l0"),
            ("encoder.back", self.encoder, "l0_reverse"),
            ("decoder", self.decoder, "l0"),
        ]:
            places[f"{name}.input"] = getattr(layer, f"weight_ih_{end}").T
            places[f"{name}.recurrent"] = getattr(layer, f"weight_hh_{end}").T
            places[f"{name}.bias"] = getattr(layer, f"bias_ih_{end}")
        for name, values in weights.items():
            places[name].copy_(torch.from_numpy(values))
        return self

    def encode(self, source):
        """The memory (batch, positions, size), its padding (batch, 1, positions), and the state."""
        real = source != PADDING
        x = self.dropout(self.embedding(source.clamp(min=0)))
        if self.training or real.all():  # oneDNN is faster, but takes no packed sequences
            memory, state = self.encoder(x)
        else:
            packed = rnn.pack_padded_sequence(x, real.sum(0), enforce_sorted=False)
            memory, state = self.encoder(packed)
            memory = rnn.pad_packed_sequence(memory)[0]
        state = [torch.cat(tuple(part), -1) for part in state]
        return memory.transpose(0, 1).contiguous(), ~real.T[:, None], state

    def attend(self, states, memory, padding):
        """From (batch, queries, size) to each state beside its context."""
        weights = (states @ memory.mT).masked_fill_(padding, -torch.inf).softmax(-1)
        return torch.cat([states, weights @ memory], -1)

    def logits(self, both):
        return self.output(self.dropout(self.combine(both).tanh()))

    def loss(self, source, target):
        """The sum over the target's tokens."""
        memory, padding, state = self.encode(source)
        before = functional.pad(target[:-1].clamp(min=0), (0, 0, 1, 0), value=END)
        x = self.dropout(functional.embedding(before, self.output.weight))
        states, _ = self.decoder(x, [part[None] for part in state])
        real = target.T != PADDING
        logits = self.logits(self.attend(states.transpose(0, 1), memory, padding)[real])
        return functional.cross_entropy(logits, target.T[real], reduction="sum")

    def epochs(self, source, target, count, bfloat16, batch_size=64, learning_rate=0.004):
        """Trains on two corpora, and yields each epoch's mean loss."""
        random, update = np.random.default_rng(0), self.optimizer("adamw")
        sides = (Sequences(text.ids, text.offsets) for text in (source, target))
        pairs, step = Pairs("decoder", *sides, *[np.arange(len(source))] * 2), 0
        sources, targets = lines_of(source), lines_of(target)
        for _ in range(count):
            groups, total = pairs.groups(batch_size, random), 0.0
            steps = count * len(groups)
            for rows in (groups[i] for i in random.permutation(len(groups))):
                with torch.autocast("cpu", enabled=bfloat16):
                    loss = self.loss(padded(sources, rows), padded(targets, rows))
                warmth = min((step + 1) / min(100, -(-steps // 10)), 1)
                rate = learning_rate * warmth * (1 - step / steps)
                self.step(loss / sum(len(targets[i]) for i in rows), update, rate, 1.0)
                total, step = total + loss.item(), step + 1
            yield total / pairs.tokens()

    def translate(self, sources, beam, batch_size):
        """Each source's best ids, in batches of about one length."""
        found, order = [None] * len(sources), np.argsort([len(line) for line in sources])
        for rows in np.array_split(order, -(-len(sources) // batch_size)):
            for row, ids in zip(rows, self.search(padded(sources, rows), beam), strict=True):
                found[row] = ids
        return found

    @torch.inference_mode()
    def search(self, source, beam):
        """Only live hypotheses go through the products, and finished sentences leave the batch."""
        memory, padding, (h, c) = self.encode(source)
        count, size = h.shape
        limit, cell = 2 * len(source) + 10, self.decoder.all_weights[0]
        sentences, room, slots = (
            torch.arange(count),
            torch.full((count, 1), beam),
            torch.arange(beam),
        )
        live = (slots == 0).repeat(count, 1)  # h, c, totals and trails have a row for each of these
        totals, trails = torch.zeros(count), torch.full((count, 1), END)
        best = [(-np.inf, [])] * count
        for length in range(1, limit + 1):
            h, c = torch.lstm_cell(self.output.weight[trails[:, -1]], (h, c), *cell)
            queries = h.new_zeros(*live.shape, size).index_put_((live,), h)
            logits = self.logits(self.attend(queries, memory, padding)[live])
            if beam == 1:
                scores, words = logits.max(-1, keepdim=True)
            else:
                scores, words = logits.log_softmax(-1).topk(beam)
            offers = torch.full((*live.shape, beam), -torch.inf)
            offers[live] = totals[:, None] + scores
            totals, chosen = offers.flatten(1).topk(beam)
            parents = (live.flatten().cumsum(0).view_as(live) - 1).gather(1, chosen // beam)
            words, kept = words[parents, chosen % beam], slots < room
            ended = kept & ((words == END) | (length == limit))
            if ended.any():
                owners = sentences[ended.nonzero()[:, 0]].tolist()
                outputs = (totals[ended] / length).tolist(), trails[parents[ended], 1:].tolist()
                for owner, output in zip(owners, zip(*outputs, strict=True), strict=True):
                    best[owner] = max(best[owner], output)
            live, room = kept & ~ended, room - ended.sum(1, keepdim=True)
            rows = parents[live]
            if not len(rows):
                break
            h, c, totals = h[rows], c[rows], totals[live]
            trails = torch.cat([trails[rows], words[live][:, None]], 1)
            if not (going := live.any(1)).all():
                live, room, sentences = live[going], room[going], sentences[going]
                memory, padding = memory[going], padding[going]
        return [ids for _, ids in best]
