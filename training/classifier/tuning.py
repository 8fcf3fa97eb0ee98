"""Fine-tunes the upper layers of the encoder."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import BertModel

FROZEN_LAYERS = 4
_HEAD_SPEED = 5
_WARM_UP = 0.04
_BATCH = 24
_SMOOTHING = 0.01
_KIND_WEIGHT = 0.3
_HARDEST_SHARE = 0.65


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
    states = {}
    for batch in batches(range(len(passages)), list(map(len, passages)), random.Random(0)):
        rows, present = _padded([torch.tensor(passages[at]) for at in batch])
        hidden = _through(encoder.encoder.layer[:FROZEN_LAYERS], encoder.embeddings(input_ids=rows), present)
        states |= {at: state[: len(passages[at])].half() for at, state in zip(batch, hidden, strict=True)}
    return [states[at] for at in range(len(passages))]


def tune(upper: Upper, states: list[Tensor], kinds: list[int], rate: float, shares: Sequence[float]) -> None:
    """`kinds` has -1 for an honest passage, and `shares` says how many of the passages each epoch reads."""
    steps = sum(shares) * len(states) / _BATCH + len(shares)
    groups = [{"params": upper.layers.parameters()}, {"params": upper.head.parameters(), "lr": _HEAD_SPEED * rate}]
    optimiser = torch.optim.AdamW(groups, lr=rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    torch.manual_seed(0)
    chance, errors = random.Random(0), np.zeros(len(states))
    upper.train()
    for share in shares:
        for batch in batches(_to_repeat(errors, share, chance), list(map(len, states)), chance):
            outputs, labels = upper([states[at] for at in batch]), torch.tensor([kinds[at] for at in batch])
            errors[batch] = (outputs[:, 0].detach().sigmoid() - (labels >= 0).float()).abs().numpy()
            optimiser.zero_grad()
            _loss(outputs, labels).backward()
            nn.utils.clip_grad_norm_(upper.parameters(), 1)
            optimiser.step()
            schedule.step()
            if schedule.last_epoch % 100 == 0:
                print(f"step {schedule.last_epoch} of {steps:.0f}: {np.sum(errors > 0.5)} passages wrong", flush=True)
    upper.eval()


def _to_repeat(errors: np.ndarray, share: float, chance: random.Random) -> list[int]:
    """The passages that were most wrong when last seen, and a sample of the rest so that they are not forgotten."""
    ranked, count = np.argsort(-errors, kind="stable").tolist(), int(share * len(errors))
    hardest = int(_HARDEST_SHARE * count)
    return ranked[:hardest] + chance.sample(ranked[hardest:], count - hardest)


def _loss(outputs: Tensor, kinds: Tensor) -> Tensor:
    target = (kinds >= 0) * (1 - _SMOOTHING) + _SMOOTHING / 4
    naming = functional.cross_entropy(outputs[:, 1:], kinds, ignore_index=-1, reduction="sum") / len(kinds)
    return functional.binary_cross_entropy_with_logits(outputs[:, 0], target) + _KIND_WEIGHT * naming


def batches(positions: Sequence[int], lengths: list[int], chance: random.Random) -> Iterator[list[int]]:
    """Batches of like length, so that little time goes to padding."""
    order = sorted(positions, key=lambda at: lengths[at] + 2 * chance.random())
    starts = range(0, len(order), _BATCH)
    return (order[start : start + _BATCH] for start in chance.sample(starts, len(starts)))


def _padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    padded = pad_sequence(list(rows), batch_first=True)
    return padded, torch.arange(padded.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]


def _through(layers: nn.ModuleList, hidden: Tensor, present: Tensor) -> Tensor:
    for layer in layers:
        hidden = layer(hidden, attention_mask=present[:, None, None, :])
    return hidden
