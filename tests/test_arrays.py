"""The array tools, against NumPy, SciPy and plain Python."""

import numpy as np
import Stemmer
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from wenju.arrays import bundle, sparse
from wenju.arrays.hashing import HashTable, lookup, number
from wenju.arrays.utf8 import Utf8
from wenju.terms import stems
from wenju.terms.strings import Strings

SEEDS = st.integers(0, 10_000)
SIZES = st.sampled_from([0, 1, 7, 300, 20_000])


def repeating_hashes(random, size):
    """Small and negative numbers, and multiples of a power of two, are the hardest for a hash table."""
    return random.integers(-size, size + 1, size) << random.choice([0, 12, 40])


@given(SEEDS, SIZES)
def test_hashes_are_numbered_as_they_first_appear(seed, size):
    hashes = repeating_hashes(np.random.default_rng(seed), size)
    distinct, first_seen, ids = number(hashes)
    assert distinct.tolist() == list(dict.fromkeys(hashes.tolist()))
    assert first_seen.tolist() == sorted(np.unique(hashes, return_index=True)[1])
    assert (distinct[ids] == hashes).all()


@given(SEEDS, SIZES, SIZES)
def test_a_lookup_gives_the_first_place(seed, known_size, wanted_size):
    random = np.random.default_rng(seed)
    known = repeating_hashes(random, known_size)
    wanted = random.choice(np.append(known, [3, -5]), wanted_size)
    places = {value: place for place, value in reversed(list(enumerate(known.tolist())))}
    expected = [places.get(value, -1) for value in wanted.tolist()]
    assert lookup(known, wanted).tolist() == HashTable(known).find(wanted).tolist() == expected


@given(SEEDS, st.sampled_from([0.001, 0.5]))
def test_group_sums_are_those_of_a_dense_product(seed, density):
    random = np.random.default_rng(seed)
    dense = random.integers(-2, 3, (30, 400)) * (random.random((30, 400)) < density)
    labels = random.integers(-1, 5, 30)
    sums = sparse.group_sums(csr_array(dense.astype(np.float32)), labels, 6)
    assert (sums.toarray() == (labels == np.arange(6)[:, None]) @ dense).all()
    assert sums.nnz == np.count_nonzero(sums.toarray())


@given(st.text(), st.lists(st.text()))
def test_a_prefix_is_hashed_as_part_of_each_text(prefix, texts):
    assert (Utf8.of(texts).hashes(prefix) == Utf8.of([prefix + text for text in texts]).hashes()).all()


def test_a_written_bundle_has_the_layout_that_reading_finds(tmp_path):
    arrays = {
        "none": np.zeros(0, np.int32),
        "table": np.arange(15.0).reshape(3, 5),
        "flags": np.ones(3, bool),
    }
    layout = bundle.write(tmp_path / "file", arrays)
    assert layout == bundle.layout(tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == b"".join(bundle.pieces(arrays))
    assert all(
        np.array_equal(array, arrays[name]) for name, array in bundle.mapped(tmp_path / "file").items()
    )


@given(st.lists(st.from_regex(r"[a-c]{2}(ing|s|ed|)", fullmatch=True), max_size=30))
def test_remembered_stems_are_the_stemmers(words):
    strings, chosen = Strings.of(words), np.arange(0, len(words), 2)
    expected = Strings.of(Stemmer.Stemmer("english").stemWords(words[::2])).hashes()
    for _ in ("new", "remembered"):
        assert (stems.stem_keys(strings, strings.hashes(), chosen) == expected).all()
