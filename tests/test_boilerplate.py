"""Banners, adverts and marks are not counted, and stay in the user's text."""

import json
import random

import pytest
from support import NEWS, news

import wenju
from wenju.boilerplate.learning import learn
from wenju.boilerplate.marks import GAP, without_marks
from wenju.boilerplate.removal import Boilerplate
from wenju.sources.items import first_line
from wenju.tokens.tokenizer import Tokenizer

TEXTS = [
    "主队在联赛中以三比一战胜客队，教练称赞球员的防守",
    "球队赢得联赛冠军，教练和球员在比赛后庆祝",
    "前锋在比赛最后一分钟进球，球队晋级联赛决赛",
    "教练调整阵容，年轻球员在比赛中首次进球",
    "银行下调贷款利率，企业融资成本随之降低",
    "央行宣布降息，多家银行调整存款利率",
    "小微企业贷款增加，银行放宽融资条件",
    "存款利率走低，银行理财和贷款业务增长",
    "冷空气南下带来降雨，气象台发布大风预警",
    "气象台预计明天有暴雨，气温明显下降",
    "台风靠近沿海，气象台提醒防范大风和降雨",
    "本周气温回升，降雨减少，气象台解除预警",
]
ADVERT = "扫码关注星澜商城公众号，新人领取百元红包，爆款家电限时秒杀。"
DRESSES = {
    "forum": "示例论坛 -- 精华区文章阅读\n发信人: {name} (访客), 信区: Board\n"
    "发信站: 示例论坛站 (2003年5月{n}日), 站内信件\n\n{text}\n--\n※ 来源: 示例论坛站 bbs.example",
    "weibo": "回复@爱喝奶茶的小熊猫:{text}[允悲][doge][笑cry]//@深夜食堂老板娘:转发微博",
    "advert": "{text}。" + ADVERT,
    "advert first": ADVERT + "{text}",
    "disclaimer": "{text}\n免责声明：本文仅代表作者个人观点，与示例网无关，读者据此操作风险自担。",
}


def dressed(dress):
    return [
        DRESSES[dress].format(text=text, n=n, name="abcdefghijkl"[n] * 4) if n % 2 else text
        for n, text in enumerate(TEXTS)
    ]


def removed(texts):
    return Boilerplate().plus(learn(texts, Tokenizer())).removed(texts)


def shown(result):
    return [(c.name, c.keywords) for c in result.clusters]


@pytest.mark.parametrize("dress", DRESSES)
def test_only_the_subject_counts_and_the_text_stays_whole(dress, tmp_path):
    texts = dressed(dress)
    result = wenju.cluster(texts, k=3)
    assert [len(set(result.labels[n : n + 4])) for n in (0, 4, 8)] == [1, 1, 1]
    for cluster in result.clusters:
        said = [*cluster.keywords, *cluster.name.split("、"), *(q.rstrip("。") for q in cluster.quotes)]
        assert cluster.quotes and all(any(words in text for text in TEXTS) for words in said)
    assert [row.title.rstrip("。") for row in result.assignments()] == TEXTS

    result.save(tmp_path / "out")
    loaded = wenju.load(tmp_path / "out")
    loaded.export(tmp_path / "all.jsonl")
    lines = (tmp_path / "all.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["text"] for line in lines] == texts
    assert [row.score for row in loaded.assign(texts).assignments()] == pytest.approx(
        [row.score for row in result.assignments()]
    )
    assert not loaded.similar(text="示例论坛 星澜商城 奶茶 作者")


def test_a_number_or_a_bracket_after_boilerplate_stays():
    texts = [f"{ADVERT}\n{opening}{text}" for opening, text in zip(["4月", "《甲》"] * 6, TEXTS, strict=True)]
    assert [rest.strip() for rest in removed(texts)] == [text.split("\n")[1] for text in texts]


def test_the_order_of_the_input_makes_no_difference():
    texts = dressed("forum")
    assert shown(wenju.cluster(texts, k=3)) == shown(wenju.cluster(texts[::-1], k=3))


def test_vectorize_counts_every_word():
    assert "红包" in wenju.vectorize(dressed("advert")).vocabulary


@pytest.mark.parametrize(
    "texts",
    [
        pytest.param([f"{text}\n{news()[0][0]}" for text in TEXTS[:6]] + news()[0][1:], id="a reprint"),
        pytest.param(TEXTS + [f"默认好评{'！' * n}" for n in range(20)], id="a common review"),
        pytest.param([f"物流很快，{text}" for text in TEXTS], id="a common clause"),
        pytest.param([f"退款问题\n{text}" for text in TEXTS], id="a subject line"),
        pytest.param([f"您的订单{n}号已经发出，请耐心等待快递员上门" for n in range(20)], id="a form"),
        pytest.param(
            [f"{text}。有关方面表示将会继续密切关注此事。" for text in TEXTS[8:]] + TEXTS[:8] + news()[0],
            id="a quotation in texts about one subject",
        ),
    ],
)
def test_what_is_no_boilerplate(texts):
    assert removed(texts) == texts


def test_removal_keeps_something_and_invents_nothing():
    chance, boilerplate = random.Random(0), Boilerplate().plus(learn(dressed("advert"), Tokenizer()))
    bits = [ADVERT, TEXTS[0], "\n", "&nbsp;", "&", "@a", "[哈]", "。", "7", "\ud800", "x", "", "来源："]
    texts = ["".join(chance.choices(bits, k=chance.randrange(6))) for _ in range(500)]
    rests = boilerplate.removed(texts)
    assert rests != texts
    for text, rest in zip(texts, rests, strict=True):
        assert all(part.removesuffix("\n") in text for part in rest.split(GAP))
        assert any(map(str.isalpha, rest)) == any(map(str.isalpha, text))
        assert boilerplate.removed([text]) == [rest]


@pytest.mark.parametrize("text", ["mail a@b.example", "why does @Override fail", "a[i] or [1]", "[哈哈]"])
def test_what_is_no_mark(text):
    assert without_marks(text) == text


def test_a_new_advert_is_no_new_subject(tmp_path):
    texts = news()[0]
    later = [f"{text[:90]}。\n{ADVERT}海量优惠券每天十点准时开抢，邀请好友再得现金。" for text in texts[::5]]
    result = wenju.cluster([text for n, text in enumerate(texts) if n % 5], k=6)
    assert not any("红包" in c.keywords or c.new for c in result.assign(later, discover=True).clusters)
    result.add(later)
    assert len(result.clusters) == 6
    result.save(tmp_path / "out")
    loaded = wenju.load(tmp_path / "out")
    assert not any("红包" in match.shared_words for match in loaded.similar(text="红包"))
    assert len(loaded.add(later).labels) == len(texts)


def test_a_new_subject_that_shares_a_sentence_is_still_found():
    result = wenju.cluster(NEWS, k=6, exclude=["体育"])
    later = [f"{text}\n{ADVERT}" for text in news("体育")[0]]
    (new,) = (c for c in result.assign(later, discover=True).clusters if c.new)
    assert "比赛" in new.keywords and "红包" not in new.keywords


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ('<?xml version="1.0"?>\n<p>地铁开通</p>\n<p>正文</p>', "地铁开通"),
        ("点击提问&gt;&gt;\n正文", "点击提问"),
        ("&nbsp;第一页\r\n前言\n地铁开通", "地铁开通"),
        ("前言", "前言"),
        ("Q&amp;A on cin >> x", "Q&A on cin >> x"),
        ("<div> has no height", "<div> has no height"),
    ],
)
def test_titles_are_clean(text, title):
    assert first_line(text) == title


def test_a_page_loses_its_site_and_its_teaser(tmp_path):
    teaser = '<div>阅读下一篇</div><h4><a href="/n">另一篇报道</a></h4><p>博物馆新展出一批青铜器</p>'
    for n in (0, 4, 8):
        body = "".join(f"<p>{text}。</p>" for text in TEXTS[n : n + 4])
        (tmp_path / f"{n}.html").write_text(f"<title>{TEXTS[n]}_财经_示例网</title>{body}{teaser}", "utf-8")
    assert not wenju.similar(tmp_path, text="青铜器")
    assert [match.title for match in wenju.similar(tmp_path, text="气象台")] == [TEXTS[8]]
