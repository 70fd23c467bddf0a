"""Text is right, or the run says why not."""

import gzip
import random
from unittest import mock

import chardet
import pytest

from wenju.runtime.errors import UsageError
from wenju.sources import ReadOptions, decode, read_lines
from wenju.sources.limits import HEAD_BYTES

NEWS = "本市地铁三号线明天开通，沿线居民出行更加方便。运营公司表示，早晚高峰每四分钟发出一班列车。"
TRADITIONAL = "颱風過後電力供應恢復正常，市政府表示各級學校明天照常上課，民眾外出仍須注意安全。"
JAPANESE = "今日は天気がいいので、公園を散歩しました。"
CHINESE = [(NEWS, e) for e in ("utf-8", "utf-8-sig", "gbk", "utf-16", "utf-32")] + [(TRADITIONAL, "big5")]
OTHERS = [
    ("The team’s coach didn’t like the match", "cp1252"),
    ("Die Größe der Datei", "cp1252"),
    ("Rates fell – again", "cp1252"),
    ("я думаю, что сегодня в городе хорошая погода", "cp1251"),
    (JAPANESE, "shift_jis"),
    (JAPANESE, "euc_jp"),
    ("오늘은 날씨가 좋아서 공원을 산책했습니다.", "euc_kr"),
    (TRADITIONAL + "票價€5，裏面的座位‧", "cp950"),
    ("plain words only", "utf-16-be"),
    ("\u3000\u3000Sandy Lin, Tower 2", "gbk"),
    *[(word, "gbk") for word in ("你好", "联通", "默认好评")],
    *[(word, "utf-8") for word in ("é", "été α", "да", "你好", "cũ")],
]


@pytest.mark.parametrize(("text", "encoding"), CHINESE + OTHERS)
def test_an_undamaged_file_reads_right(read, save, text, encoding):
    assert read(save("a.txt", text.encode(encoding))).texts == [text]


@pytest.mark.parametrize(
    ("text", "data"),
    [
        *[
            (text, text.encode(encoding))
            for text, encoding in [
                ("それはここにはありません。", "shift_jis"),
                ("票價€5，裏面的座位‧" + TRADITIONAL, "cp950"),
                ("佢哋話" + TRADITIONAL, "big5hkscs"),
                (f"{NEWS}\n" * 3, "utf-16-le"),
            ]
        ],
        (NEWS + "€5", NEWS.encode("gbk") + b"\x805"),  # Python's GBK lacks the euro of Windows.
    ],
)
def test_a_hard_file_is_right_or_named(read, save, text, data):
    found = read(save("a.txt", data).parent)
    assert found.texts == [text] or "a.txt" in found.notes or "a.txt" in found.skipped


@pytest.mark.parametrize(("text", "encoding"), CHINESE)
def test_damage_costs_only_the_damaged_character(read, save, text, encoding):
    data = text.encode(encoding)
    assert decode(("plain opening " * 500 + text).encode(encoding)).endswith(text)
    assert decode(data[:-1]) == text[:-1] + "\ufffd"
    assert read(save("a.txt", (text + "\0" * 40).encode(encoding))).texts == [text]
    assert list(read_lines(save("b.txt", f"{text}\r\n\r\nx".encode(encoding)))) == [text, "", "x"]


@pytest.mark.parametrize(
    ("text", "encoding"), [(NEWS, "gbk"), (NEWS, "utf-8"), (TRADITIONAL, "big5"), (JAPANESE, "euc_jp")]
)
def test_a_stray_byte_costs_only_itself_or_the_file_is_named(read, save, text, encoding):
    text *= 2
    for at in range(0, len(text), 3):
        data = text[:at].encode(encoding) + b"\xff" + text[at:].encode(encoding)
        found = read(save("hurt.txt", data))
        assert "hurt.txt" in found.notes
        assert at < 45 or found.texts[0].replace("\ufffd", "") == text


@pytest.mark.parametrize(("text", "encoding"), [*CHINESE[:4], (JAPANESE, "euc_jp")])
def test_a_lost_byte_never_garbles_in_silence(read, save, text, encoding):
    data = text.encode(encoding)
    for at in random.Random(0).sample(range(len(data)), 20):
        found = read(save("hurt.txt", data[:at] + data[at + 1 :]))
        assert "hurt.txt" in found.notes or len(set(text) - set(found.texts[0])) <= 2


ROWS = {
    "a.csv": "{}\n",
    "a.tsv": "{}\r",
    "a.txt": "{}\r\n",
    "a.jsonl": '{{"text": "{}"}}\n',
    "a.xml": "<doc><text>{}</text></doc>\n",
}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize(("text", "encoding"), [(NEWS, "gbk"), (NEWS, "utf-8"), (OTHERS[0][0] * 2, "cp1252")])
def test_the_first_byte_beyond_ascii_may_come_late(read, save, name, text, encoding):
    rows = ["text"] + ["plain words " * 1000 + "end"] * 200 + [text]
    data = "".join(map(ROWS[name].format, rows)).encode(encoding)
    assert read(save(name + ".gz", gzip.compress(data, 1)), needs_many=True).texts[-201:] == rows[1:]


@pytest.mark.parametrize("before", [1, 2, 40, 80, 81])
def test_the_first_byte_beyond_ascii_may_end_a_block(read, save, before):
    opening = b"a" * (HEAD_BYTES - before - 1) + b"\n"
    assert read(save("a.txt", opening + TRADITIONAL.encode("big5")), lines=True).texts[1] == TRADITIONAL


@pytest.mark.parametrize("name", [*ROWS, "a.html", "a.json"])
def test_chardet_is_asked_once_for_a_file(read, save, name):
    data = (ROWS.get(name, ROWS["a.jsonl"]).format(NEWS) * 3).encode("gbk")
    with mock.patch("chardet.detect", wraps=chardet.detect) as detect:
        assert NEWS in read(save(name, data), needs_many=True).texts[-1]
    assert detect.call_count == 1


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize(
    ("text", "encoding"), [("Сегодня хорошая погода", "cp866"), (NEWS, "utf-8"), (NEWS, "gbk")]
)
def test_the_usual_encoding_counts_unless_chardet_is_sure(read, save, name, text, encoding):
    path = save(name, "".join(map(ROWS[name].format, ["text", text, text])).encode(encoding))
    found = read(path, usual_encoding="cp866", needs_many=True)
    assert found.texts[-2:] == [text, text]
    assert "--encoding" not in found.notes


def test_a_file_is_named_if_chardet_leans_away_from_the_usual_encoding(read, save):
    text, encoding = OTHERS[0]
    found = read(save("a.txt", text.encode(encoding)), usual_encoding="gbk")
    assert found.texts == [text] or "a.txt" in found.notes


@pytest.mark.parametrize("name", ROWS)
def test_a_file_of_records_is_named_if_its_encoding_is_unclear(read, save, name):
    data = "".join(map(ROWS[name].format, ["text", "犇骉", "犇骉"])).encode("gbk")
    found = read(save(name, data), needs_many=True)
    assert found.texts[-1] == "犇骉"
    assert f"taken for gb18030 (--encoding sets another): {name}" in found.notes


def test_doubts_about_a_folder_are_one_note(read, save, tmp_path):
    for name in ("a.txt", "b.txt"):
        save(name, NEWS.encode()[:-1])
    save("c.txt", NEWS)
    notes = read(tmp_path).notes
    assert notes.count("--encoding") == 1
    assert notes.endswith(": a.txt, b.txt")


def test_another_encoding_is_pointed_out_and_can_be_given(read, save):
    text = "Сегодня в городе хорошая погода"
    path = save("a.txt", text.encode("cp866"))
    assert "--encoding" in read(path).notes
    assert read(path, encoding="cp866").texts == [text]
    for name in ("nonsense", "base64"):
        with pytest.raises(UsageError, match=name):
            ReadOptions(encoding=name)


@pytest.mark.parametrize(
    "text",
    [
        "\u3000\u3000The river is the oldest road in the county, and the best known.\r\n" * 4,
        "甲队 \r\nvs 乙队07/05 22:00\r\n\r\n赔率\r\n\r\n胜率％\r\n\r\n主胜\r\n\r\n平局\r\n",
    ],
)
def test_gbk_that_is_mostly_english_or_figures_reads_right(text):
    assert decode(text.encode("gbk")) == text
