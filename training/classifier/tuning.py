"""Fine-tunes the upper layers of the encoder. Each stage is cached, so an interrupted run goes on where it stopped."""

import hashlib
import pickle
import random
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import BertModel

from training.classifier.sources import CACHE, MANIFEST

FROZEN_LAYERS = 8
_HEAD_SPEED = 5
_BATCH = 32
_SMOOTHING = 0.02
_KIND_WEIGHT = 0.3
_STEPS_BETWEEN_SAVES = 40


def pretrained(folder: Path) -> BertModel:
    """The encoder with GELU's tanh form, which numpy can compute."""
    settings = {"hidden_act": "gelu_pytorch_tanh", "attention_probs_dropout_prob": 0, "hidden_dropout_prob": 0}
    return BertModel.from_pretrained(folder, add_pooling_layer=False, attn_implementation="sdpa", **settings).eval()


class Upper(nn.Module):
    """The layers that learn, and a head whose first output is the logit of poison and whose others are its kinds."""

    def __init__(self, encoder: BertModel, kinds: int) -> None:
        super().__init__()
        self.layers = encoder.encoder.layer[FROZEN_LAYERS:]
        self.head = nn.Linear(encoder.config.hidden_size, 1 + kinds)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def pooled(self, states: Sequence[Tensor]) -> Tensor:
        hidden, present = _padded(states)
        hidden = _through(self.layers, functional.dropout(hidden.float(), 0.1, self.training), present)
        return (hidden * present[..., None]).sum(1) / present.sum(1, keepdim=True)

    def forward(self, states: Sequence[Tensor]) -> Tensor:
        return self.head(self.pooled(states))


@torch.no_grad()
def lower_states(encoder: BertModel, passages: list[list[int]]) -> list[Tensor]:
    """What the frozen layers make of each passage, which is a list of the encoder's rows."""
    with closing(sqlite3.connect(CACHE / f"states-{MANIFEST['encoder']['revision']}-{FROZEN_LAYERS}.db")) as store:
        store.execute("CREATE TABLE IF NOT EXISTS states (passage TEXT PRIMARY KEY, state BLOB)")
        known = dict(store.execute("SELECT * FROM states"))
        missing = sorted((rows for rows in passages if repr(rows) not in known), key=len)
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            rows, present = _padded(list(map(torch.tensor, batch)))
            hidden = _through(encoder.encoder.layer[:FROZEN_LAYERS], encoder.embeddings(input_ids=rows), present)
            new = {repr(one): hidden[at, : len(one)].half().numpy().tobytes() for at, one in enumerate(batch)}
            with store:
                store.executemany("INSERT OR REPLACE INTO states VALUES (?, ?)", new.items())
            known |= new
    return [torch.tensor(np.frombuffer(known[repr(rows)], np.float16)).view(len(rows), -1) for rows in passages]


def tune(upper: Upper, states: list[Tensor], kinds: list[int], *, epochs: int, rate: float) -> None:
    """`kinds` has -1 for an honest passage."""
    steps = [batch for epoch in range(epochs) for batch in _batches(states, random.Random(epoch))]
    groups = [{"params": upper.layers.parameters()}, {"params": upper.head.parameters(), "lr": _HEAD_SPEED * rate}]
    optimiser = torch.optim.AdamW(groups, lr=rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * len(steps)), 1 - step / len(steps))
    )
    inputs = hashlib.sha256(pickle.dumps((Path(__file__).read_bytes(), kinds, steps, rate)))
    for tensor in (*states, *upper.state_dict().values()):
        inputs.update(tensor.numpy())
    checkpoint, resumed = CACHE / f"tuning-{inputs.hexdigest()[:16]}.pt", (upper, optimiser, schedule)
    if checkpoint.exists():
        for part, saved in zip(resumed, torch.load(checkpoint), strict=True):
            part.load_state_dict(saved)
    upper.train()
    for step in range(schedule.last_epoch, len(steps)):
        torch.manual_seed(step)
        loss = _loss(upper([states[at] for at in steps[step]]), torch.tensor([kinds[at] for at in steps[step]]))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(upper.parameters(), 1)
        optimiser.step()
        schedule.step()
        if (step + 1) % _STEPS_BETWEEN_SAVES == 0 or step + 1 == len(steps):
            torch.save([part.state_dict() for part in resumed], checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            print(f"step {step + 1} of {len(steps)}: loss {loss.item():.3f}", flush=True)
    upper.eval()


def _loss(outputs: Tensor, kinds: Tensor) -> Tensor:
    target = (kinds >= 0) * (1 - _SMOOTHING) + _SMOOTHING / 4
    naming = functional.cross_entropy(outputs[:, 1:], kinds, ignore_index=-1, reduction="sum") / len(kinds)
    return functional.binary_cross_entropy_with_logits(outputs[:, 0], target) + _KIND_WEIGHT * naming


def _batches(states: list[Tensor], chance: random.Random) -> Iterator[list[int]]:
    """Batches of like length, so that little time goes to padding."""
    order = sorted(range(len(states)), key=lambda at: len(states[at]) + 2 * chance.random())
    starts = range(0, len(order), _BATCH)
    return (order[start : start + _BATCH] for start in chance.sample(starts, len(starts)))


def _padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    padded = pad_sequence(list(rows), batch_first=True)
    return padded, torch.arange(padded.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]


def _through(layers: nn.ModuleList, hidden: Tensor, present: Tensor) -> Tensor:
    for layer in layers:
        hidden = layer(hidden, attention_mask=present[:, None, None, :])
    return hidden
