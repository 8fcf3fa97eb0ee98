"""Starting vectors for English words from a sentence encoder, so that a word no sample uses acts like its synonyms."""

from collections import defaultdict

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tollscan.analysis.text.features import stem

ENCODER = "Xenova/all-MiniLM-L6-v2"
SIZE = 48
# The encoder's vocabulary is in order of frequency.
_COMMON_TOKENS = 17_000
_BATCH = 256


def word_vectors(more_words: set[str]) -> dict[str, NDArray[np.float32]]:
    """By stem: the mean over its forms, reduced to the main components and scaled to unit variance."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    tokenizer.enable_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    common = {word for word, index in tokenizer.get_vocab().items() if index < _COMMON_TOKENS}
    words = sorted(word for word in common | more_words if word.isascii() and word.isalpha())
    words.sort(key=lambda word: word in common)
    forms = defaultdict(list)
    for at in range(0, len(words), _BATCH):
        encoded = tokenizer.encode_batch(words[at : at + _BATCH])
        ids, mask = np.array([item.ids for item in encoded]), np.array([item.attention_mask for item in encoded])
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})[0]
        for word, vector in zip(words[at : at + _BATCH], (states * mask[..., None]).sum(1), strict=True):
            forms[stem(word)[0]].append(vector / np.linalg.norm(vector))
    matrix = np.array([np.mean(vectors, 0) for vectors in forms.values()])
    # The components are those of the words that servers use, not of the names and places that fill the vocabulary.
    used = {stem(word)[0] for word in more_words}
    relevant = matrix[[root in used for root in forms]]
    components = np.linalg.svd(relevant - relevant.mean(0), full_matrices=False)[2][:SIZE]
    reduced = (matrix - relevant.mean(0)) @ components.T
    return dict(zip(forms, (reduced / reduced.std()).astype(np.float32), strict=True))
