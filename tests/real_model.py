"""The default model on small cases. `make test-semantic` runs this file, which needs torch and a download."""

import json
import shlex
import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from support import ROOT, groups, process

import wenju
from wenju.represent.sentence_model import SentenceModel
from wenju.runtime import threads
from wenju.settings import DEFAULT_MODEL

PAIRS = [
    ("The goalkeeper saved two penalties in the final.", "守门员在决赛中扑出了两个点球。"),
    ("Our team won the basketball match in overtime.", "我们队在加时赛中赢得了篮球比赛。"),
    ("The coach praised the young football players.", "教练表扬了年轻的足球运动员。"),
    ("The central bank cut interest rates again.", "央行再次下调了利率。"),
    ("Share prices fell as investors sold bank stocks.", "投资者抛售银行股，股价下跌。"),
    ("Inflation pushed up the cost of loans.", "通货膨胀推高了贷款成本。"),
    ("Fry the onions in butter until golden.", "用黄油把洋葱炒至金黄。"),
    ("This soup needs more salt and pepper.", "这道汤需要多放些盐和胡椒。"),
    ("Bake the bread for thirty minutes.", "把面包烤三十分钟。"),
]
TEXTS = [text for pair in PAIRS for text in pair]


def test_two_languages_cluster_by_subject(tmp_path):
    result = wenju.cluster(TEXTS, 3, semantic=True)
    assert groups(result.labels) == groups([row // 6 for row in range(len(TEXTS))])
    result.save(tmp_path / "out")
    placed = wenju.load(tmp_path / "out").assign(["A tennis champion retires", "米饭要煮多久"])
    assert placed.labels.tolist() == result.labels[[0, -1]].tolist()


def test_a_translation_comes_first_and_makes_a_story():
    matches = wenju.similar(TEXTS, all=True, n=1, semantic=True)
    assert [int(match.id) - 1 for match in matches] == [row ^ 1 for row in range(len(TEXTS))]
    english = TEXTS[::2]
    assert wenju.similar(english, text="银行宣布降低利率", n=1, semantic=True)[0].title == PAIRS[3][0]
    result = wenju.stories(TEXTS, semantic=True)
    assert len(result.clusters) >= 7 and all(story.size == 2 for story in result.clusters)
    assert (result.labels[::2] == result.labels[1::2]).all()


def test_the_manual_s_examples_run(run, tmp_path):
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    lines = (ROOT / "docs" / "meaning.md").read_text("utf-8").splitlines()
    outputs = [
        run(*shlex.split(line)[1:]).out
        for line in lines
        if line.startswith(("wenju cluster", "wenju similar"))
    ]
    assert len(outputs) == 2 and all(outputs)


def test_our_batches_give_the_library_s_own_vectors():
    with threads.use(2):
        ours = SentenceModel(DEFAULT_MODEL).encode([*TEXTS, ""])
    assert np.allclose(ours, SentenceTransformer(DEFAULT_MODEL).encode([*TEXTS, ""]), atol=1e-4)


def test_a_model_s_own_code_is_never_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Module: pass\n")
    modules = [{"idx": 0, "name": "0", "path": "", "type": "own.Module"}]
    (tmp_path / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(wenju.InputError, match="needs its own code"):
        wenju.cluster(TEXTS, 3, model=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_without_the_network_one_line_says_what_to_do(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    ran = process("cluster", "-", "--semantic", "-q", env=offline, input="\n".join(TEXTS).encode())
    assert ran.returncode == 1 and ran.stderr.count(b"\n") == 1 and b"give --model a folder" in ran.stderr
