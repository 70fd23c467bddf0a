"""The `model` folder of a saved result. docs/results.md describes the format."""

import os
import shutil
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from wenju.arrays import bundle
from wenju.kmeans.choice import Choice
from wenju.output.jsontext import json_bytes
from wenju.pipeline.batch import Batch, Counter, count_arrays
from wenju.pipeline.corpus import Corpus
from wenju.pipeline.describing import Cluster, Description
from wenju.pipeline.model import Centres, Model, Placement, Step, TableCentres, TextCentres
from wenju.pipeline.shelf import LocalShelf
from wenju.result.state import State
from wenju.runtime import threads
from wenju.runtime.errors import InputError
from wenju.runtime.notices import notice
from wenju.sources import Skipped
from wenju.terms.rules import Rules
from wenju.terms.space import Space
from wenju.tokens.tokenizer import Tokenizer

FORMAT = 1
MANIFEST = Path("model", "wenju.json")


def write(state: State, folder: Path, beside: Iterable[str]) -> None:
    """Write `folder`/model. The files `beside` it are listed too, so that changes to them can be noticed."""
    (folder / "model" / "documents").mkdir(parents=True)
    corpus, model = state.corpus, state.model
    documents = {
        "starts": corpus.starts,
        "keys": corpus.keys,
        "sizes": corpus.sizes,
        **state.placement._asdict(),
    }
    files: dict[str, Any] = {
        "model/placement.arrays": bundle.pieces({**documents, "similarity": state.description.similarity})
    }
    files |= {"model/ids.json": [json_bytes(corpus.ids)], "model/state.json": [json_bytes(_plain(state))]}
    files |= {
        _centres_file(n): bundle.pieces(_arrays(step.centres))
        for n, step in enumerate(model.steps)
        if step.centres
    }
    if state.known:
        files["model/known.arrays"] = bundle.pieces(
            {**count_arrays(state.known[0]), "labels": state.known[1]}
        )
    files |= {_batch_file(number): number for number in range(len(corpus.starts) - 1)}

    def written(name: str) -> int | None:
        content = files[name]
        if isinstance(content, int):
            content = corpus.shelf.fetch(content)
        if isinstance(content, Path):
            try:
                (folder / name).hardlink_to(content)  # such files are never changed, so they can be shared
            except OSError:
                shutil.copy2(content, folder / name)
            return checksum(folder / name)
        total = 0
        with (folder / name).open("wb") as file:
            for piece in bundle.pieces(content.arrays) if isinstance(content, Batch) else content:
                file.write(piece)
                total = zlib.crc32(piece, total)
        return total

    checksums = dict(zip(files, threads.each(written, files), strict=True))
    manifest = {"format": FORMAT, "edits": state.edits, "model": checksums}
    (folder / MANIFEST).write_bytes(
        json_bytes(manifest | {"beside": {name: checksum(folder / name) for name in beside}})
    )


def is_result(folder: Path) -> bool:
    """Whole or damaged."""
    # Path.is_file would raise on a long text that was mistaken for a path.
    return any(os.path.isfile(folder / name) for name in (MANIFEST, "model/placement.arrays"))  # noqa: PTH113


def read_manifest(folder: Path) -> dict[str, Any]:
    if not is_result(folder):
        raise InputError(f"{folder} is not a saved wenju result: make one with wenju cluster INPUT -o DIR")
    try:
        manifest = orjson.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(
                f"{folder} was saved by a newer wenju (format {manifest['format']}): upgrade to open it"
            )
        return {
            "edits": tuple(manifest["edits"]),
            "model": dict(manifest["model"]),
            "beside": dict(manifest["beside"]),
        }
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError):
        raise _damaged(folder, MANIFEST.as_posix()) from None


def read(folder: Path) -> State:
    manifest = read_manifest(folder)
    for name, found in zip(
        manifest["model"], threads.each(checksum, map(folder.joinpath, manifest["model"])), strict=True
    ):
        if found != manifest["model"][name]:
            raise _damaged(folder, name)
    try:
        state = _state(folder.absolute(), orjson.loads((folder / "model/state.json").read_bytes()))
    except (OSError, ValueError, KeyError, TypeError):
        raise _damaged(folder, "model") from None
    state.edits = manifest["edits"]
    return state


def warn_if_tokenizer_changed(state: State) -> None:
    if (
        not state.is_table
        and state.settings["tokenizer_fingerprint"] != state.counter.tokenizer.fingerprint()
    ):
        notice("The installed dictionary has changed since this result was made; some words may be cut anew.")


def checksum(path: Path) -> int | None:
    total = 0
    try:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                total = zlib.crc32(block, total)
    except OSError:
        return None
    return total


def _damaged(folder: Path, name: str) -> InputError:
    return InputError(f"{folder} is damaged: {name} is missing or was changed; restore it, or cluster again")


def _centres_file(step: int) -> str:
    return f"model/centres-{step}.arrays"


def _batch_file(number: int) -> str:
    return f"model/documents/{number:05}.arrays"


def _plain(state: State) -> dict[str, Any]:
    tokenizer, boilerplate, _ = state.counter
    return {
        "settings": state.settings,
        "tokenizer": [tokenizer.method, tokenizer.dictionary, tokenizer.user_words],
        "boilerplate": sorted(boilerplate),
        "min_score": state.model.min_score,
        "marks_poor_fits": state.model.marks_poor_fits,
        "steps": [
            step._asdict() | {"centres": step.centres and _settings(step.centres)}
            for step in state.model.steps
        ],
        "clusters": state.description.clusters,
        "choice": state.choice,
        "skipped": state.corpus.skipped,
    }


def _settings(centres: Centres) -> dict[str, Any]:
    if isinstance(centres, TableCentres):
        return {"columns": centres.columns, "metric": centres.metric}
    space = centres.space
    return {
        "rules": asdict(space.rules),
        "weighting": space.weighting,
        "unknown_weight": space.unknown_weight,
    }


def _arrays(centres: Centres) -> dict[str, np.ndarray]:
    if isinstance(centres, TableCentres):
        return {"shift": centres.shift, "factor": centres.factor, "centres": centres.centres}
    return {"keys": centres.space.keys, "weights": centres.space.weights, "centres": centres.centres.T}


def _loaded(path: Path) -> dict[str, np.ndarray]:
    """Copied, since Windows cannot replace a folder while a file in it is mapped."""
    return {name: array.copy() for name, array in bundle.mapped(path).items()}


def _centres(settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> Centres:
    if "columns" in settings:
        return TableCentres(tuple(settings["columns"]), metric=settings["metric"], **arrays)
    lists: dict[str, Any] = {name: tuple(settings["rules"][name]) for name in ("stop_words", "kept_words")}
    rules = Rules(**settings["rules"] | lists)
    space = Space(rules, arrays["keys"], arrays["weights"], settings["weighting"], settings["unknown_weight"])
    return TextCentres(space, arrays["centres"].T)


def _state(folder: Path, plain: dict[str, Any]) -> State:
    arrays = _loaded(folder / "model/placement.arrays")
    shelf = LocalShelf(folder / _batch_file(number) for number in range(len(arrays["starts"]) - 1))
    ids = orjson.loads((folder / "model/ids.json").read_bytes())
    skipped = [*map(Skipped._make, plain["skipped"])]
    method, *dictionaries = plain["tokenizer"]
    tokenizer = Tokenizer(method, *(tuple(map(tuple, entries)) for entries in dictionaries))
    steps = []
    for number, step in enumerate(plain["steps"]):
        centres = step["centres"] and _centres(step["centres"], _loaded(folder / _centres_file(number)))
        steps.append(Step(**step | {"clusters": tuple(step["clusters"]), "centres": centres}))
    known = _loaded(folder / "model/known.arrays") if (folder / "model/known.arrays").exists() else None
    return State(
        Corpus(shelf, arrays["starts"], ids, arrays["keys"], arrays["sizes"], skipped),
        Counter(tokenizer, frozenset(plain["boilerplate"])),
        Model(tuple(steps), plain["min_score"], plain["marks_poor_fits"]),
        Placement(*(arrays[name] for name in Placement._fields)),
        Description([Cluster(**cluster) for cluster in plain["clusters"]], arrays["similarity"]),
        plain["settings"],
        plain["choice"] and Choice(*plain["choice"]),
        known=None if known is None else (Batch(known).counts(), known["labels"]),
    )
