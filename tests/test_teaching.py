"""What students are shown agrees with the textbook."""

import re

from hypothesis import given
from hypothesis import strategies as st
from support import NEWS

import wenju
from wenju.tokens.tokenizer import Tokenizer
from wenju.tokens.tracing import Tracer


def textbook_steps(text, words, is_forward):
    while text:
        sizes = range(min(len(text), max(map(len, words))), 0, -1)
        tries = [text[:size] if is_forward else text[-size:] for size in sizes]
        taken = next(word for word in tries if word in words or len(word) == 1)
        yield tries[: tries.index(taken)], taken
        text = text[len(taken) :] if is_forward else text[: -len(taken)]


@given(
    st.text("甲乙丙", min_size=1, max_size=12),
    st.lists(st.text("甲乙丙", min_size=2, max_size=4), min_size=1, max_size=6),
)
def test_the_trace_has_the_textbooks_steps(text, words):
    for method in ("fmm", "bmm"):
        _, *lines = Tracer(Tokenizer.load(method, words)).steps(text)
        steps = [re.fullmatch(r" *\d+\. (?:not (.*); )?take (\S+) .*", line).groups("") for line in lines]
        assert steps == [
            (", ".join(tried), word) for tried, word in textbook_steps(text, words, method == "fmm")
        ]


def test_bimm_says_why_and_programs_get_only_the_tokens(run, tmp_path):
    (tmp_path / "in.txt").write_text("研究生命起源\n\nNova 手机\n", "utf-8")
    command = ("segment", "in.txt", "--tokenizer", "bimm")
    assert "bmm wins, as it has fewer single characters\n研究 生命 起源\n" in run(*command, "--trace").out
    ran = run(*command, "--trace", "--format", "jsonl")
    assert ran.out == run(*command, "--format", "jsonl").out and "both directions agree" in ran.err
    assert "fmm, bmm or bimm" in run("segment", "in.txt", "--trace", code=2).err


def test_the_term_table_is_the_matrix(run):
    matrix, terms, ids = wenju.vectorize(NEWS / "体育", weighting="tf")
    rows = run("vectorize", NEWS / "体育", "--weighting", "tf", "--format", "csv").rows
    assert [row["id"] for row in rows] == ids
    assert [[int(row[term]) for term in terms] for row in rows] == matrix.toarray().tolist()
