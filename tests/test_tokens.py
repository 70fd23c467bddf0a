import re

import jieba
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import groups, news

import wenju
from wenju.terms.counts import count
from wenju.tokens.dictionary import read_dictionary
from wenju.tokens.tokenizer import METHODS, Tokenizer

RUNS = re.findall("[\u4e00-\u9fd5]+", " ".join(news()[0]))
every_method = pytest.mark.parametrize("method", METHODS)


def terms(*texts, **options):
    return set(wenju.Vectorizer(**options).fit(texts).get_feature_names_out())


def same_vector(first, second):
    matrix = wenju.Vectorizer().fit_transform([first, second]).toarray()
    return (matrix[0] == matrix[1]).all()


def test_runs_of_han_characters_are_cut_as_jieba_cuts_them():
    assert Tokenizer().segment(RUNS) == [jieba.lcut(run) for run in RUNS]


@given(st.lists(st.text(sorted(set("".join(RUNS)) | set("乾龘喆")), min_size=1, max_size=30), max_size=20))
def test_any_simplified_runs_between_punctuation_are_cut_as_jieba_cuts_them(runs):
    assert wenju.segment("，".join(runs)) == jieba.lcut("，".join(runs))


def longest_first(text, words, backward):
    tokens = []
    while text:
        pieces = [text[-n:] if backward else text[:n] for n in range(len(text), 0, -1)]
        piece = next(piece for piece in pieces if piece in words or len(piece) == 1)
        tokens.append(piece)
        text = text.removesuffix(piece) if backward else text.removeprefix(piece)
    return tokens[::-1] if backward else tokens


@given(st.text("甲乙丙丁", max_size=20), st.lists(st.text("甲乙丙", min_size=1, max_size=5), min_size=1))
def test_maximum_matching_equals_brute_force(text, words):
    forward, backward, both = (wenju.segment(text, method, dictionary=words) for method in METHODS[1:])
    assert forward == longest_first(text, words, False)
    assert backward == longest_first(text, words, True)
    assert "".join(both) == text
    assert len(both) <= min(len(forward), len(backward))


@every_method
@given(
    text=st.text(
        st.characters(exclude_categories=["Cf", "Cc", "Mn", "Cn"])
        | st.sampled_from("中国กี๑かーa1&;@/+#.'ﬁ 颱")
    )
)
def test_no_text_is_lost(method, text):
    assert "".join("".join(wenju.segment(text, method)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("line", "encoding", "word"),
    [
        ("星澜云盘 50\r\n", "utf-8-sig", "星澜云盘"),
        ("星澜云盘 50\n", "gbk", "星澜云盘"),
        ("月影书城\t50\tnz\n", "utf-8", "月影书城"),
    ],
)
def test_user_dictionaries_load_as_people_save_them(tmp_path, notices, line, encoding, word):
    (tmp_path / "words.txt").write_bytes(line.encode(encoding))
    assert word in wenju.segment(f"我在用{word}看书", user_dict=tmp_path / "words.txt")
    assert "Loaded 1 word" in notices.text


def test_doubtful_dictionary_lines_are_named(tmp_path, notices):
    path = tmp_path / "words.txt"
    path.write_text("machine learning\n\n云盘 5.5\niPhone 15\n书城 nz\n星澜,7\n", "utf-8")
    assert read_dictionary(path) == (
        ("machine learning", None),
        ("云盘", None),
        ("iPhone", 15),
        ("书城", None),
        ("星澜", 7),
    )
    assert re.findall(r"words.txt, line (\d)", notices.text) == ["3", "4"]


@pytest.mark.parametrize(
    ("lines", "doubts"),
    [
        ("星澜云盘 200\nNovaPad 200\nZQX 200\nBlue Harbor 200", 0),
        ("NovaPad 200\nZQX 30\nHarbor", 0),
        ("iPhone 15", 1),
        ("iPhone 14\niPhone 15", 2),
    ],
)
def test_a_number_is_doubtful_only_where_counts_are_not_the_rule(tmp_path, notices, lines, doubts):
    (tmp_path / "words.txt").write_text(lines, "utf-8")
    assert len(read_dictionary(tmp_path / "words.txt")) == len(lines.splitlines())
    assert notices.text.count(", line ") == doubts


@every_method
@pytest.mark.parametrize("entry", ["Nova Pad", "*ST星澜", "阿兰·图灵", "𩽾𩾌鱼"])
def test_unusual_entries_are_one_token_and_one_term(method, entry):
    assert entry in wenju.segment(f"关于{entry}的消息", method, user_dict=[entry])
    assert entry in terms(f"关于{entry}的消息", tokenizer=method, user_dict=[entry])


@every_method
def test_entries_respect_word_edges_and_ignore_case(method):
    assert wenju.segment("这家startup做art", method, user_dict=["art"])[-3:] == ["startup", "做", "art"]
    assert wenju.segment("ai芯片", method, user_dict=["AI芯片"]) == ["ai芯片"]


def test_dictionaries_do_not_leak():
    texts = ["星澜云盘上线"] * 12_000
    with_word, without = wenju.Vectorizer(user_dict=["星澜云盘"], n_jobs=4), wenju.Vectorizer(n_jobs=1)
    assert set(with_word.fit(texts).vocabulary_) == {"星澜云盘", "上线"}
    assert "星澜云盘" not in without.fit(texts).vocabulary_
    assert with_word.transform(texts).nnz == with_word.set_params(n_jobs=1).transform(texts).nnz == 24_000


def test_technical_words_are_terms_but_addresses_and_numbers_are_not():
    found = terms(
        "用C++和C#写5G网关",
        "café",
        "详见https://example.com/a?id=7x9",
        "或www.a.example，someone@mail.example 3.14 2031",
    )
    assert found == {"用", "C++", "C#", "写", "5G", "网关", "café", "详见"}


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        ("ＧＰＵ价格", "gpu价格"),
        ("经\u200b济", "经济"),
        ("&nbsp;经济&nbsp&nbsp增长&#160;", "经济 增长"),
        ("发展经\r\n济", "发展经济"),
        ("颱風過後電力供應恢復正常", "台风过后电力供应恢复正常"),
        ("乾燥的乾隆年間", "干燥的乾隆年间"),
        ("ﬁne cafe\u0301", "fine café"),
    ],
)
def test_other_spellings_give_the_same_terms(odd, plain):
    assert same_vector(odd, plain)


def test_output_keeps_the_writers_spelling_and_terms_the_commonest():
    assert wenju.segment("颱風ＧＰＵ") == ["颱風", "ＧＰＵ"]
    assert terms("颱風", "颱風", "台风") == {"颱風"}


@every_method
@pytest.mark.parametrize("unit", ["的", "a.", "a-b/", "&a", " ", "1,"])
def test_a_million_repeats_finish(method, unit):
    """In quadratic time these would run for hours."""
    _, bounds = Tokenizer(method).cut([unit * 1_000_000])
    assert bounds[-1] == len(unit) * 1_000_000 + 1


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("words", [["国家自然科学基金", "国", "基金"], ["基金", "国", "国家自然科学基金"]])
def test_the_longest_entry_wins(method, words):
    assert wenju.segment("获国家自然科学基金☃助", method, dictionary=words) == [
        "获",
        "国家自然科学基金",
        "☃",
        "助",
    ]


def test_one_character_words_tell_documents_apart():
    assert not same_vector("猫 喜欢 鱼", "狗 喜欢 肉")
    assert sorted(wenju.cluster(["猫 喜欢 鱼", "狗 喜欢 肉"], 2).labels) == [0, 1]


UNSPACED = {
    "Thai": [
        "ทีมฟุตบอลชนะการแข่งขันและนักเตะดีใจมาก",
        "นักเตะยิงประตูในการแข่งขันและทีมได้แชมป์",
        "ธนาคารลดอัตราดอกเบี้ยและเงินกู้ถูกลง",
        "ฉันถามธนาคารเรื่องเงินกู้และดอกเบี้ย",
    ],
    "Lao": ["ທີມບານເຕະຊະນະການແຂ່ງຂັນ", "ມື້ວານມີການແຂ່ງຂັນບານເຕະ", "ທະນາຄານຫຼຸດດອກເບ້ຍ", "ດອກເບ້ຍຂອງທະນາຄານສູງຂຶ້ນ"],
    "Khmer": ["ក្រុមបាល់ទាត់ឈ្នះការប្រកួត", "ការប្រកួតបាល់ទាត់ថ្ងៃនេះ", "ធនាគារបន្ថយកម្ចី", "ខ្ញុំសុំកម្ចីពីធនាគារ"],
    "Burmese": ["ဘောလုံးအသင်းနိုင်သည်", "မနေ့ကဘောလုံးအသင်းရှုံး", "ဘဏ်ချေးငွေအတိုးကျ", "ချေးငွေအတိုးမြင့်လာ"],
    "kana": [
        "きのうサッカーをみた",
        "サッカーチームがかった",
        "ぎんこうでローンをくむ",
        "ローンならぎんこうへ",
    ],
}


@pytest.mark.parametrize("texts", UNSPACED.values(), ids=UNSPACED)
def test_scripts_without_spaces_are_grouped_by_subject(texts):
    assert groups(wenju.cluster(texts, 2).labels) == groups("aabb")
    assert ["".join(wenju.segment(text)) for text in texts] == texts


def test_runs_of_letters_keep_their_marks_and_stay_within_one_script():
    assert terms("ดอกเบี้ย") == {"ดอกเบี้ย", "ดอก", "อกเ", "กเบี้", "เบี้ย"}
    assert terms("ซื้อiPhoneใหม่") == {"ซื้อiPhoneใหม่", "ซื้อ", "iPhone", "ใหม่"}
    assert terms("サッカーを") == {"サッカーを", "サッカー", "サッカ", "ッカー", "を"}


def test_long_sentences_without_spaces_are_neither_lost_nor_taken_for_copies():
    texts = [text * 5 for text in UNSPACED["Thai"]]
    assert len(set(count(texts, Tokenizer()).keys)) == 4
    assert groups(wenju.cluster(texts, 2).labels) == groups("aabb")


def test_a_name_quoted_in_chinese_or_english_stays_one_term():
    found = terms(
        "动画片ドラえもん今年再次在全国各地的电影院上映，吸引许多家庭观众",
        "Bangkok residents call their city กรุงเทพ",
    )
    assert {term for term in found if re.search("[ก-ヿ]", term)} == {"ドラえもん", "กรุงเทพ"}


def test_a_text_without_spaces_has_the_same_vector_after_saving(tmp_path):
    result = wenju.cluster(UNSPACED["Thai"], 2)
    result.save(tmp_path / "out")
    assert list(wenju.load(tmp_path / "out").assign(UNSPACED["Thai"]).scores) == pytest.approx(result.scores)


@given(st.lists(st.text("กขีเかカーa1中 .", max_size=12), max_size=6))
def test_a_texts_words_do_not_depend_on_its_neighbours(texts):
    def rows(batch):
        words, matrix, keys = count(batch, Tokenizer())
        written = words.written.texts()
        spans = map(slice, matrix.indptr, matrix.indptr[1:])
        return [
            (key, [written[word] for word in matrix.indices[span]], list(matrix.data[span]))
            for key, span in zip(keys, spans, strict=True)
        ]

    assert rows(texts) == [rows([text])[0] for text in texts]


def test_an_emoticon_is_not_taken_apart():
    assert terms("好评(ノへo)") == {"好评", "ノへo"}


@every_method
@given(
    texts=st.lists(st.text("中国𩽾ก่カa1w&#;@/:+.,'ﬁ \n\x1f\u200b", max_size=12), max_size=3),
    words=st.lists(st.text("中国𩽾a+ \x1f\u200b", max_size=3), max_size=3),
)
def test_tokens_tile_any_text_under_any_dictionary(method, texts, words):
    """With bounds checks on, this also searches the ends of texts for overruns."""
    text, bounds = Tokenizer.load(method, words).cut(texts)
    assert bounds[-1] == len(text.codes)
    assert (bounds[1:] > bounds[:-1]).all()
    assert set(text.starts) <= set(bounds)
