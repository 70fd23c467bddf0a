"""Texts to embeddings by a sentence model, which is loaded only for texts that the cache lacks."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.collection.batch import Batch
from wenju.collection.corpus import Corpus
from wenju.represent import vector_cache
from wenju.runtime import cache
from wenju.runtime.errors import InputError, UsageError, import_extra
from wenju.runtime.notices import progress

if TYPE_CHECKING:
    from wenju.represent.sentence_model import SentenceModel

PASSAGES = 3  # a long text is embedded by this many passages; each costs as much as a short text
_TEXTS_PER_STEP = 500  # an interrupted run keeps the steps that it finished
# A model's mark is the start of its embedding of this text. Moving its files does not change that.
_PROBE = "The river rose overnight, and the ferry stopped. 河水一夜上涨，渡船停航。"
_MARK_LENGTH = 64  # enough numbers to tell models apart
_SAME_MARK = 0.999  # the least cosine between two marks of one model, which devices round differently
# The names that Hugging Face accepts: MODEL or OWNER/MODEL.
_HUB_NAME = re.compile(r"(?!.*(--|\.\.|\.git$))(\w([\w.-]*\w)?/)?\w([\w.-]{0,94}\w)?", re.ASCII)


class Encoder:
    """Embeds texts with the named model. With an `expected_mark`, it refuses any other model."""

    def __init__(self, name: str, expected_mark: Sequence[float] = (), expected_name: str = "") -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._expected_mark, self._expected_name = expected_mark, expected_name

    def mark(self) -> tuple[float, ...]:
        """Return numbers that tell this model from any other. It is an error if another mark was expected."""
        mark, expected = self._vectors([_PROBE])[0][:_MARK_LENGTH].astype(np.float64), self._expected_mark
        mark = sparse.unit_rows(mark[None])[0]
        if expected and (len(mark) != len(expected) or mark @ np.array(expected) < _SAME_MARK):
            differs = "has changed since" if self.name == self._expected_name else f"is not {self.name}"
            raise UsageError(
                f"this result was made with the model {self._expected_name}, which {differs}: "
                "give --model that one, or cluster anew"
            )
        return tuple(mark.round(5).tolist())

    def embed(self, corpus: Corpus, rows: NDArray) -> NDArray[np.float16]:
        """The embeddings of these distinct documents, without their boilerplate, in the order of `rows`."""
        self.mark()
        order, parts = np.argsort(rows), []
        for start in range(0, len(rows), _TEXTS_PER_STEP):
            progress(f"Embedding: {start:,} of {len(rows):,}")
            step = rows[order[start : start + _TEXTS_PER_STEP]]
            parts.append(self._vectors(corpus.pick(Batch.subjects, step)))
        return np.concatenate(parts)[np.argsort(order)]

    def embed_query(self, text: str) -> NDArray[np.float16]:
        self.mark()
        return self._vectors([text])

    def _vectors(self, texts: list[str]) -> NDArray[np.float16]:
        """Each text's embedding, from the cache if it is there."""
        texts = [" ".join(text.split()) for text in texts]
        found = vector_cache.fetch(self._stamp(), texts)
        if missing := [place for place, vector in enumerate(found) if vector is None]:
            new_texts = [texts[place] for place in missing]
            vectors = self._encoded(new_texts)
            vector_cache.store(self._stamp(), new_texts, vectors)
            for place, vector in zip(missing, vectors, strict=True):
                found[place] = vector
        return np.array(found)

    def _encoded(self, texts: list[str]) -> NDArray[np.float16]:
        """Run the model. An embedding is the mean of the text's passages at unit length, or 0 if blank."""
        cut = [passages(text, self._model.passage_bytes) for text in texts]
        vectors = sparse.unit_rows(self._model.encode([passage for parts in cut for passage in parts]))
        if not np.isfinite(vectors).all():
            raise InputError(f"the model {self.name} gives NaN for some texts: choose another")
        sums = np.add.reduceat(vectors, sparse.offsets(np.array([*map(len, cut)]))[:-1])
        return sparse.unit_rows(sums * np.array([*map(bool, texts)])[:, None]).astype(np.float16)

    @cached_property
    def _model(self) -> "SentenceModel":
        progress("Loading the model")
        import_extra("sentence_transformers", "semantic", "--semantic")
        from wenju.represent.sentence_model import SentenceModel

        return SentenceModel(self.name)

    def _stamp(self) -> str:
        """The model's name in the cache. It changes with the model's files, or with a download's revision."""
        if (folder := Path(self.name)).is_dir():
            files = sorted((str(path), path.stat()) for path in folder.rglob("*") if path.is_file())
            return cache.fingerprint(ascii((name, s.st_size, s.st_mtime_ns)).encode() for name, s in files)
        if not _HUB_NAME.fullmatch(self.name):
            raise InputError(f"there is no folder {self.name}: give --model a model's folder, or its name")
        hub = import_extra("huggingface_hub", "semantic", "--semantic")
        for name in (self.name, f"sentence-transformers/{self.name}"):
            for file in ("modules.json", "config.json"):
                if name.count("/") < 2 and isinstance(found := hub.try_to_load_from_cache(name, file), str):
                    return ascii(found)
        return self.name


def passages(text: str, size: int) -> list[str]:
    """Up to PASSAGES runs of about `size` bytes of UTF-8, at even steps from the text's start."""
    content = text.encode()
    count = min(PASSAGES, max(1, -(-len(content) // size)))
    step = -(-len(content) // count)
    return [content[n * step : n * step + min(step, size)].decode(errors="ignore") for n in range(count)]
