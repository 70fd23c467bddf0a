"""The library words its messages in English. Those that reach the page need a key in zh.json."""

import ast
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import news

import wenju
from wenju.collection.assignments import NOTES
from wenju.sources.files.kinds import REFUSALS
from wenju.web.server import serving

PACKAGE = Path(wenju.__file__).parent
STRINGS = json.loads((PACKAGE / "output/report/page/zh.json").read_text(encoding="utf-8"))
PHRASES = {key[1:]: text for key, text in STRINGS.items() if key.startswith("=")}
SLOT = re.compile(r"{\w*}")

# An error in any other reader becomes the reason why a file was skipped. These end the command instead.
NEVER_SKIP = {"shares.py", "decoding.py", "grids.py", "numbers.py"}
# The errors that an edit or a filter on the page can meet.
REFUSE_EDITS = ["changes/edits.py", "collection/state.py", "methods/fitting.py", "sources/conditions.py"]


def wordings(node):
    """The texts that an expression can give, with {} for each part that varies."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    elif isinstance(node, ast.DictComp):
        yield from wordings(node.value)
    elif isinstance(node, ast.BoolOp | ast.Dict):
        for value in node.values:
            yield from wordings(value)
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(".get"):
        yield from wordings(node.args[-1])


def messages_in(path, callees):
    """The last argument of each such call, and whatever is assigned to a name for a reason."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Call) and node.args and re.search(callees, ast.unparse(node.func)):
            yield from wordings(node.args[-1])
        elif isinstance(node, ast.Assign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if re.match(r"reason|_REMARK|EARLIER_RESULT", ast.unparse(target)):
                yield from wordings(node.value)


def test_every_note_reason_and_refusal_has_a_translation():
    messages = {*NOTES.values(), *REFUSALS.values()}
    for path in (PACKAGE / "sources").rglob("*.py"):
        if path.name not in NEVER_SKIP:
            messages.update(messages_in(path, r"[sS]kipped$|(Input|Expansion|NoRecords)Error$"))
    for name in [*REFUSE_EDITS, "web/session.py"]:
        messages.update(messages_in(PACKAGE / name, "Error$"))
    assert {"a broken link", "HTTP status {}", "a subtotal", "there is nothing to undo"} <= messages
    for message in list(messages):  # These share one template, whose second slot is a phrase of its own.
        if way_out := re.fullmatch(r"the .+ format is not supported: (.+)", message):
            messages = messages - {message} | {"the {} format is not supported: {}", way_out[1]}
    missing = sorted(messages - {""} - {SLOT.sub("{}", phrase) for phrase in PHRASES})
    assert not missing, "\n".join(["zh.json lacks:", *missing])


@pytest.mark.parametrize("phrase", PHRASES)
def test_a_translation_uses_only_the_slots_of_its_phrase(phrase):
    slots = SLOT.findall(phrase)
    assert len(slots) == len(set(slots)) and set(SLOT.findall(PHRASES[phrase])) <= set(slots)


def test_the_chinese_page_shows_reasons_and_refusals_in_chinese(visit, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number, text in enumerate(news()[0]):
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
    for name in (".hidden", "a.png", "b.rar"):
        (folder / name).write_bytes(b"\0\1")
    wenju.cluster(folder, 2).rename(0, "a broken link").rename(1, "other").save(tmp_path / "out")
    with serving(tmp_path / "out") as addresses:
        page = visit(addresses.page)
        reasons = page.locator("#skipped .reason")
        expect(reasons).to_have_count(3)
        assert not re.search("[a-z]+ [a-z]+", "|".join(reasons.all_inner_texts()))
        page.locator("#pile").get_by_text("other").click()
        page.click("[data-key=rename]")
        page.fill("#question input", "a broken link")  # A user's name is never translated.
        page.click("#question .primary")
        expect(page.locator("#toast .fault")).to_contain_text("已有类别名为 'a broken link'")
        page.click("#language")
        expect(reasons.first).to_have_text("a hidden or system file")
        page.close()  # It polls the server, and would log an error once that has stopped.
