"""The calls to sentence-transformers and torch. They take seconds to import, so this is imported late."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub.constants import HF_HUB_CACHE
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from wenju.runtime import threads
from wenju.runtime.errors import InputError
from wenju.runtime.notices import notice, progress

_BYTES_PER_TOKEN = 4  # a token is about this many bytes of UTF-8, in English and in Chinese alike
_MOST_TOKENS = 256  # the longest passage; a model that can read more takes far longer over it
_TOKENS_PER_BATCH = 768  # on a CPU, a larger batch would outgrow the cache
_TEXTS_PER_GPU_BATCH = 64
_SECONDS_PER_LOOK = 0.5  # how often a download's progress is checked


class SentenceModel:
    def __init__(self, name: str) -> None:
        with _quietly():
            self._model = _loaded(name).eval()
        notice(f"Embedding with {name}, on {self._model.device.type.upper()}.")
        self.passage_bytes = _BYTES_PER_TOKEN * min(self._model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS)

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """Embed the texts. On a CPU, each thread runs batches of equal length, which need no padding."""
        model = self._model
        if model.device.type != "cpu":
            vectors = model.encode(texts, batch_size=_TEXTS_PER_GPU_BATCH, show_progress_bar=False)
            return np.asarray(vectors, np.float32)
        prompt = model.prompts.get(model.default_prompt_name or "")
        mask = model.preprocess(texts, prompt).get("attention_mask")
        groups = list(_of_equal_length(np.ones(len(texts), int) if mask is None else mask.sum(dim=1).numpy()))
        # A tokenizer cannot be shared between threads, so the batches are made in this one.
        batches = (model.preprocess([texts[place] for place in group], prompt) for group in groups)
        usual_threads = torch.get_num_threads()
        try:
            vectors = np.concatenate(list(threads.each(self._forward, batches)))
        finally:
            torch.set_num_threads(usual_threads)
        return vectors[np.argsort(np.concatenate(groups))]

    def _forward(self, features: dict[str, Any]) -> NDArray[np.float32]:
        torch.set_num_threads(1)
        with torch.inference_mode():
            return self._model(features)["sentence_embedding"].float().numpy()


def _of_equal_length(lengths: NDArray) -> Iterator[NDArray]:
    """Yield the places of texts in batches, each of one length in tokens, longest first."""
    for length in np.unique(lengths)[::-1]:
        places = np.flatnonzero(lengths == length)
        batches = math.ceil(len(places) * max(length, 1) / _TOKENS_PER_BATCH)
        yield from np.array_split(places, min(len(places), batches))


def _loaded(name: str) -> SentenceTransformer:
    """Load the model, using the network only if it is not on this machine. Its own code is never run."""
    try:
        try:
            return SentenceTransformer(name, local_files_only=True, trust_remote_code=False)
        except OSError:
            if Path(name).is_dir():
                raise
        notice(f"Downloading the model {name} from Hugging Face, once. No document leaves this machine.")
        with _download_shown(name):
            return SentenceTransformer(name, trust_remote_code=False)
    except Exception as error:  # The libraries raise many kinds.
        if "trust_remote_code" in str(error):
            raise InputError(
                f"the model {name} needs its own code, which wenju never runs: choose another"
            ) from None
        if Path(name).is_dir() or not isinstance(error, OSError):
            cause = str(error).partition("\n")[0][:200]
            raise InputError(f"cannot load the model {name} ({cause}): give --model another") from None
        raise InputError(
            f"cannot download the model {name}: check its name and the network, set HF_ENDPOINT to a mirror, "
            "or give --model a folder that holds it"
        ) from None


@contextmanager
def _download_shown(name: str) -> Iterator[None]:
    """Report how much of the model has come, since the hub's own bars would garble wenju's progress line."""
    is_over, files = threading.Event(), f"models--*{name.replace('/', '--')}/blobs/*"

    def watch() -> None:
        while not is_over.wait(_SECONDS_PER_LOOK):
            with suppress(OSError):  # A finished file is renamed.
                size = sum(file.stat().st_size for file in Path(HF_HUB_CACHE).glob(files))
                progress(f"Downloading the model: {size // 10**6:,} MB")

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep the libraries' own bars and retry warnings off standard error."""
    loggers = [
        logging.getLogger(name) for name in ("huggingface_hub", "sentence_transformers", "transformers")
    ]
    levels, had_bars = [logger.level for logger in loggers], transformers.logging.is_progress_bar_enabled()
    transformers.logging.disable_progress_bar()
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        if had_bars:
            transformers.logging.enable_progress_bar()
