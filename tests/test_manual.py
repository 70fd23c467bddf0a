"""The manual's examples run and print what it shows, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest
from support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(block):
    """The arguments of each wenju command, except `serve`, which runs until it is interrupted."""
    lines = [shlex.split(line, comments=True) for line in block.splitlines() if line.startswith("wenju ")]
    return [words[1:] for words in lines if words[1] != "serve"]


def anchors(page):
    """The names by which a link can point to the page's headings, as GitHub makes them."""
    prose = CODE_BLOCK.sub("", page.read_text("utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_the_examples_run_and_print_what_is_shown(run, tmp_path, page):
    """A `text` block is output of the `sh` block before it. "..." stands for what is left out."""
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    variables, printed = {}, ""
    for language, block in CODE_BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(block, variables)
        elif language == "sh":
            runs = [run(*arguments) for arguments in commands(block)]
            printed = "".join(ran.err + ran.out for ran in runs)
        elif language == "text":
            for line in block.splitlines():
                assert line.removesuffix("...").strip() in printed


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
