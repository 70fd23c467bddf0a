"""Text is right, or the run says why not."""

import random

import pytest

from wenju.runtime.errors import UsageError
from wenju.sources import ReadOptions, decode, read_lines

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
    ("それはここにはありません。", "shift_jis"),
    ("오늘은 날씨가 좋아서 공원을 산책했습니다.", "euc_kr"),
    ("票價€5，裏面的座位‧" + TRADITIONAL, "cp950"),
    ("佢哋話" + TRADITIONAL.replace("，", ""), "big5hkscs"),
    (f"{NEWS}\n" * 3, "utf-16-le"),
    ("plain words only", "utf-16-be"),
    ("\u3000\u3000Sandy Lin, Tower 2", "gbk"),
    *[(word, "gbk") for word in ("你好", "学校", "农业", "联通", "默认好评")],
    *[(word, "utf-8") for word in ("é", "été α", "да", "你好", "cũ")],
]


@pytest.mark.parametrize(("text", "encoding"), CHINESE + OTHERS)
def test_an_undamaged_file_reads_right(read, save, text, encoding):
    assert read(save("a.txt", text.encode(encoding))).texts == [text]


def test_the_euro_of_windows_gbk():
    assert decode(NEWS.encode("gbk") + b"\x805") == NEWS + "€5"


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
def test_a_stray_byte_anywhere(text, encoding):
    for at in range(len(text)):
        data = text[:at].encode(encoding) + b"\xff" + text[at:].encode(encoding)
        assert decode(data).replace("\ufffd", "") == text


@pytest.mark.parametrize(("text", "encoding"), [*CHINESE[:4], (JAPANESE, "euc_jp")])
def test_a_lost_byte_never_garbles_in_silence(read, save, text, encoding):
    data = text.encode(encoding)
    for at in random.Random(0).sample(range(len(data)), 20):
        found = read(save("hurt.txt", data[:at] + data[at + 1 :]))
        assert "hurt.txt" in found.notes or len(set(text) - set(found.texts[0])) <= 2


@pytest.mark.parametrize(("name", "row"), [("a.csv", "{}\n"), ("a.jsonl", '{{"text": "{}"}}\n')])
@pytest.mark.parametrize(("text", "encoding"), [(NEWS, "gbk"), (NEWS, "utf-8"), OTHERS[0]])
def test_the_first_byte_beyond_ascii_may_come_late(read, save, name, row, text, encoding):
    rows = ["text"] + ["plain words " * 100] * 2000 + [text]
    found = read(save(name, "".join(map(row.format, rows)).encode(encoding)))
    assert found.texts[-2001:] == rows[1:]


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
