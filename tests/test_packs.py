"""The saved form of plain values, and the differences between them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from wenju.arrays.packs import Pack, pack, unpack
from wenju.collection.history import undo_record, undone


def plain_value(random, depth=0):
    kind, size = random.integers(5 if depth else 1), random.integers(6)
    if kind == 0 and depth < 3:
        return {str(name): plain_value(random, depth + 1) for name in random.integers(4, size=4)}
    if kind == 1:
        return random.integers(3, size=size).astype(random.choice(["int8", "float32"]))
    if kind == 2:
        return csr_array(random.integers(2, size=(size, random.integers(1, 5))) * np.float32(random.random()))
    return random.random((size, 2)) if kind == 3 else [None, "文", 1.5, [1, 2]][size % 4]


def spelled(value):
    if isinstance(value, dict):
        return {name: spelled(inner) for name, inner in value.items()}
    if isinstance(value, csr_array):
        return "sparse", spelled(value.toarray())
    return (value.dtype.str, value.shape, value.tolist()) if isinstance(value, np.ndarray) else value


@given(st.integers(0, 10**6))
def test_a_value_comes_back_from_its_pack_and_from_any_other_with_their_difference(seed):
    random = np.random.default_rng(seed)
    for _ in range(20):
        old, new = plain_value(random), plain_value(random)
        assert spelled(unpack(pack(old))) == spelled(old)
        assert spelled(undone(new, undo_record(new, old))) == spelled(old)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(-1, 1), st.integers(0, 70_000)), max_size=4))
def test_any_spans_of_a_long_array_can_be_fetched(spans):
    data = (np.arange(400_000) % 251 + 1).astype(np.uint8)
    starts = np.array([8192 * step + nudge for step, nudge, _ in spans], np.int64).clip(0, len(data))
    ends = (starts + [length for *_, length in spans]).clip(max=len(data)).astype(np.int64)
    part = Pack(pack({"data": data}))
    found = part.part("data", starts, ends)
    assert all((found[start:end] == data[start:end]).all() for start, end in zip(starts, ends, strict=True))
    assert (part["data"] == data).all()


def test_an_undo_record_is_as_small_as_the_change():
    old = {"labels": np.random.default_rng(0).integers(50, size=100_000)}
    new = {"labels": np.append(old["labels"], 7)}
    new["labels"][5] += 1
    assert len(undo_record(new, old)) < 300
