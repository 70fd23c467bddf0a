import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array
from support import NEWS, news, word

import wenju
from wenju.arrays.sparse import unit_rows
from wenju.neighbors.matches import top_matches


@given(st.integers(0, 1000), st.sampled_from([0.003, 0.3]), st.integers(1, 12))
def test_top_matches_equal_brute_force(seed, density, n):
    rows = unit_rows(random_array((300, 200), density=density, format="csr", dtype=np.float32, rng=seed))
    exact = (rows @ rows.T).toarray() * (1 - np.eye(300))
    found, scores = top_matches(rows, rows, n, np.arange(300, dtype=np.int32))
    np.testing.assert_allclose(scores, -np.sort(-exact)[:, :n], atol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(exact, found, 1) * (found >= 0), scores, atol=1e-5)
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in found)


def test_an_id_a_file_a_text_and_a_saved_result_give_the_same_matches(saved):
    name = "体育/01.txt"
    by_id = [match[1:] for match in wenju.similar(NEWS, to=name, n=4)]
    assert len(by_id) == 4
    assert all(match[0].startswith("体育") and match[0] != name for match in by_id[:2])
    assert [match[1:] for match in wenju.similar(NEWS, file=NEWS / name, n=4)] == by_id
    assert [match[1:] for match in wenju.similar(saved, to=name, n=4)] == by_id
    assert [match[1:] for match in wenju.similar(saved, all=True, n=4) if match.query == name] == by_id
    itself, *rest = wenju.similar(saved, text=(NEWS / name).read_text("utf-8"), n=5)
    assert (itself.id, itself.score) == (name, pytest.approx(1, abs=1e-5))
    assert [match[1:] for match in rest] == by_id


def test_a_close_pair_gets_its_exact_cosine_and_symbols_match_nothing():
    matches = wenju.similar(["本市地铁三号线明天开通", "本市地铁三号线明日开通", "！！！", "😀😀"], all=True)
    assert [(match.query, match.id) for match in matches] == [("1", "2"), ("2", "1")]
    assert 0.7 < matches[0].score < 0.99
    assert {"地铁", "开通"} < set(matches[0].shared_words)
    shared, own = 1 + np.log(4 / 3), 1 + np.log(4 / 2)
    (match,) = wenju.similar(["apple pear", "apple plum", "melon"], to="1")
    assert match.score == pytest.approx(shared**2 / (shared**2 + own**2), abs=1e-6)


BULLETIN = "今日沪指收于{}点，涨幅{}%，成交{}亿元；深成指收于{}点，成交{}亿元。{}收报{}元。"
BULLETINS = [
    BULLETIN.format(3215.48, 0.62, 4120, 10482.11, 5310, 600519, 1688.5),
    BULLETIN.format(3187.03, 1.35, 3987, 10311.76, 4902, 601318, 47.26),
]


def test_figures_count():
    assert wenju.dupes(BULLETINS) == []
    assert [(m.id, m.shared_words) for m in wenju.similar(BULLETINS, text="600519")] == [("1", ["600519"])]


def test_a_reprint_with_a_new_byline_and_its_last_tenth_cut_is_found():
    texts, _ = news()
    story = texts[0] + texts[1]
    copies = wenju.dupes(
        [f"晚报记者报道：{story[: len(story) * 9 // 10]}", f"本报讯 {story}", *texts[2:], "", "", "！"]
    )
    assert [(copy.id, copy.kept) for copy in copies] == [("2", "2"), ("1", "2")]


def test_groups_do_not_grow_by_chaining():
    windows = [
        " ".join(word(n * 7919 % 10_000) for n in range(start, start + 10)) for start in range(0, 12, 2)
    ]
    copies = wenju.dupes(windows, 0.55)
    assert len({copy.group for copy in copies}) > 1
    assert all(
        jaccard(windows[int(c.id) - 1], windows[int(c.kept) - 1]) == c.similarity >= 0.55 for c in copies
    )


def jaccard(*texts):
    first, second = (
        {bare[i : i + 5] for i in range(max(len(bare) - 4, 1))}
        for bare in (t.replace(" ", "") for t in texts)
    )
    return len(first & second) / len(first | second)


@given(st.integers(0, 1000), st.sampled_from([0.3, 0.6, 0.8, 1.0]))
def test_duplicates_are_verified_and_kept_copies_are_not_copies(seed, threshold):
    random = np.random.default_rng(seed)
    stories = ["".join(random.choice(list("abcdefgh"), 80)) for _ in range(4)]
    texts = [stories[n % 4][random.integers(12) : 80 - random.integers(12)] for n in range(24)] + stories[
        :1
    ] * 2
    copies = wenju.dupes(texts, threshold)
    assert all(
        jaccard(texts[int(c.id) - 1], texts[int(c.kept) - 1]) == c.similarity >= threshold for c in copies
    )
    folded = {int(copy.id) - 1 for copy in copies if copy.id != copy.kept}
    kept = [text for row, text in enumerate(texts) if row not in folded]
    assert all(jaccard(a, b) < min(threshold + 0.05, 1) for i, a in enumerate(kept) for b in kept[:i])


def test_the_commands_print_the_fixed_columns_and_write_the_keep_list(run, tmp_path):
    (tmp_path / "in.jsonl").write_text(
        "\n".join(json.dumps({"text": text}) for text in BULLETINS + BULLETINS[:1] * 3000)
    )
    rows = run("dupes", "in.jsonl", "--format", "csv", "--keep-list", "keep.csv").rows
    assert (len(rows), rows[1]) == (3001, {"group": "0", "id": "3", "kept": "1", "similarity": "1.0"})
    assert (tmp_path / "keep.csv").read_text("utf-8-sig").split() == ["id", "1", "2"]
    run("dupes", "in.jsonl", "--keep-list", "in.jsonl", code=2)
    assert list(run("similar", NEWS, "--all", "--format", "csv").rows[0]) == [
        "query",
        "id",
        "score",
        "shared_words",
    ]


@pytest.mark.parametrize("pair", [("上涨1.5%", "上涨15%"), ("温度-5度", "温度5度"), ("C++ job", "C# job")])
def test_signs_and_decimal_points_count(pair):
    assert wenju.dupes(list(pair)) == []
    assert len(wenju.dupes([pair[0], f"“{pair[0]}”. "])) == 2
