"""Names in the documents' own words, and the quotes that bear them out."""

import random
import re
from itertools import product

import pytest
from support import ENGLISH, NEWS, news

import wenju
from wenju.describe.phrases import width
from wenju.tokens.characters import simplified


def worded(
    *complaints, before=("", "失望，", "昨天到手，", "给家里买的，"), after=("", "，差评", "，无语", "，郁闷")
):
    return ["".join(parts) for parts in product(before, complaints, after)]


def name_for(result, row):
    return result.clusters[result.labels[row]].name


def test_a_phrase_that_covers_a_cluster_names_it_with_its_negation():
    complaints = ["没有发票", "运行太慢", "开机不了"]
    texts = [text for complaint in complaints for text in worded(complaint)]
    result = wenju.cluster(texts, k=3)
    assert {c.name for c in result.clusters} == set(complaints)
    for cluster in result.clusters:
        assert cluster.quotes and all(cluster.name in quote for quote in cluster.quotes)


def test_english_phrases():
    around = {"before": ("", "Hello, ", "Help! ", "Again: "), "after": ("", ", sadly", ", why?", ". Fix it")}
    texts = worded("card not arrived", **around) + worded("wrong exchange rate", **around)
    assert {c.name for c in wenju.cluster(texts, k=2).clusters} == {"card not arrived", "wrong exchange rate"}


def test_a_name_is_in_one_script():
    texts = worded("電池發熱，屏幕") + worded("电池，屏幕闪烁") + worded("快递太慢")
    names = [c.name for c in wenju.cluster(texts, k=2).clusters]
    assert not any(re.search("[電發熱]", name) and re.search("[电闪烁]", name) for name in names)
    assert any("发热" in simplified(name) for name in names)


def test_the_users_stop_words_are_in_no_name():
    result = wenju.cluster(worded("平板运行太慢") + worded("包装太简陋"), k=2, stop_words=["运行"])
    assert "运行" not in name_for(result, 0)


def test_thai_names_are_words():
    texts = ["ธนาคารลดอัตราดอกเบี้ยและเงินกู้ถูกลง", "ฉันถามธนาคารเรื่องเงินกู้และดอกเบี้ย"]
    texts += ["กำไรของธนาคารเพิ่มขึ้นและดอกเบี้ยก็สูงขึ้น", "ทีมฟุตบอลชนะการแข่งขันและนักเตะดีใจมาก"]
    texts += ["นักเตะยิงประตูในการแข่งขันและทีมได้แชมป์", "เมื่อวานนักเตะของทีมบาดเจ็บในการแข่งขัน"]
    result = wenju.cluster(texts, k=2)
    assert "ธนาคาร" in name_for(result, 0).split("、")
    assert "นักเตะ" in name_for(result, 3).split("、")


def test_short_complaints_of_function_words_are_placed():
    short = ["一点都不好用", "总是不能按时到", "等了150分钟"]
    texts = worded("软件不好用", "系统不好用") + worded("外卖没有按时送到", "外卖等了四十分钟")
    labels = wenju.cluster(texts + short, k=2, seed_words={"甲": ["软件", "系统"], "乙": ["外卖"]}).labels
    assert labels[-3:].tolist() == [0, 1, 1]


def test_quotes_are_short_distinct_sentences_of_the_clusters_own_texts():
    texts, result = news()[0], wenju.cluster(NEWS, k=6)
    for cluster, row in zip(result.clusters, result.summary(), strict=True):
        own = [text for text, label in zip(texts, result.labels, strict=True) if label == cluster.id]
        assert len(set(cluster.quotes)) == 3
        for quote in cluster.quotes:
            assert any(quote in text for text in own) and width(quote) <= 150 and quote in row[-1]
            assert any(word in quote for word in wenju.segment(cluster.name) if len(word) > 1)


def test_quotes_are_saved(tmp_path):
    result = wenju.cluster(ENGLISH, k=4)
    result.save(tmp_path / "out")
    saved = wenju.load(tmp_path / "out").overview()["clusters"]
    assert [c["quotes"] for c in saved] == [c.quotes for c in result.clusters] != [[]] * 4


@pytest.mark.parametrize("seed", range(12))
def test_odd_texts_get_distinct_names(seed):
    chance = random.Random(seed)
    bits = [
        "不",
        "不了",
        "的",
        "猫",
        "发票",
        "card ",
        "not ",
        "12",
        "。",
        "\n",
        "&amp;",
        "@x ",
        "ﬁ",
        "😀",
        "ไก่ไข่คน",
    ]
    texts = ["".join(chance.choices(bits, k=chance.randrange(9))) for _ in range(30)] + ["发票", "card", "猫"]
    clusters = wenju.cluster(texts, k=3).clusters
    assert len({c.name for c in clusters if c.name}) == 3
    assert all(quote and quote.isprintable() for c in clusters for quote in c.quotes)


def test_a_mixed_cluster_has_a_part_for_each_subject():
    subjects = ["发票", "电池", "屏幕", "耳机", "包装"]
    texts = [f"{subject}，{number}" for subject in subjects for number in range(4)]
    assert set(wenju.cluster(texts, k=1).clusters[0].name.split("、")) == set(subjects)


def test_a_dateline_or_a_general_verb_is_no_part_of_a_name():
    texts = worded("芯片，推出", before=("【硅谷动力消息】",), after=("，甲", "，乙", "，丙", "，丁"))
    assert name_for(wenju.cluster(texts + worded("快递太慢"), k=2), 0) == "芯片"
