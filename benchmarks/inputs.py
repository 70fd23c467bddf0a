"""The benchmarks' named inputs, built from the data folder on first use and kept in a scratch folder.

The data folder holds text/*.jsonl.gz, tables/*.csv and the zh_sogou, zh_pages and sighan_pku archives.
Delete the scratch folder to build everything afresh.
"""

import json
import os
import random
import re
import shutil
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import peers

DATA = Path(os.environ.get("DATA", "data"))
SCRATCH = Path(tempfile.gettempdir()) / "wenju-benchmarks"
CLASS_COUNTS = {
    "zh_sogou": 9,
    "zh_tc10": 10,
    "zh_csldcp": 67,
    "zh_thucnews_titles": 10,
    "zh_shopping10": 10,
    "en_20ng": 20,
    "en_agnews": 4,
    "en_stackoverflow": 20,
    "en_googlenews_t": 152,
    "zht_drcd_wiki": 23,
}
SCORED = [name for name in CLASS_COUNTS if name != "zht_drcd_wiki"]
NAMES = [*CLASS_COUNTS, "zh_200", "long", "pages", "xlsx", "headlines_100k", "SET_x10", "synthetic_SIZE"]
SYNTHETIC_CLASSES = 50

Classes = dict[str, list[str]]  # texts by label
Labelled = Iterable[tuple[str, str]]  # label, text


class Input(NamedTuple):
    path: Path
    k: int
    language: str = "zh"
    encoding: str = "utf-8"
    labelled: bool = True

    def labels(self) -> dict[str, str]:
        """True labels by id; empty if the input has none."""
        if not self.labelled:
            return {}
        if self.path.is_dir():
            files = self.path.glob("*/*.txt")
            return {file.relative_to(self.path).as_posix(): file.parent.name for file in files}
        if self.path.suffix == ".xlsx":
            from python_calamine import CalamineWorkbook

            rows = CalamineWorkbook.from_path(self.path).get_sheet_by_index(0).to_python()
            return {str(key): str(label) for key, label, _ in rows[1:]}
        return {record["id"]: record["label"] for record in peers.records(self.path)}


def get(name: str, data: Path = DATA, scratch: Path = SCRATCH) -> Input:
    """One of NAMES, where SET is any set, and SIZE a number of documents such as 5000, 100k or 1m."""

    def classes(source: str) -> Classes:
        grouped = defaultdict(list)
        for text, label in zip(*load(source, data, scratch), strict=True):
            grouped[label].append(text)
        return grouped

    def generated(make: Callable[[], Labelled], k: int) -> Input:
        return Input(built(scratch / f"{name}.jsonl", lambda path: write_jsonl(path, make())), k)

    rng = random.Random(0)
    if name == "zh_sogou":
        return Input(unpacked(name, data, scratch), CLASS_COUNTS[name], encoding="gb18030")
    if name in CLASS_COUNTS:
        return Input(data / "text" / f"{name}.jsonl.gz", CLASS_COUNTS[name], name[:2])
    if name == "pages":
        return Input(unpacked("zh_pages", data, scratch) / "pages", 10, labelled=False)
    if name == "zh_200":
        sogou = get("zh_sogou", data, scratch)
        return sogou._replace(path=built(scratch / name, lambda path: copy_sample(sogou, 200, path, rng)))
    if name == "xlsx":
        reviews = get("zh_shopping10", data, scratch)
        return reviews._replace(path=built(scratch / "reviews.xlsx", lambda path: write_xlsx(path, reviews)))
    if name == "long":
        return generated(lambda: joined(classes("zh_sogou"), 50), CLASS_COUNTS["zh_sogou"])
    if name == "headlines_100k":
        titles = "zh_thucnews_titles"
        return generated(lambda: spliced(classes(titles), 100_000, rng), CLASS_COUNTS[titles])
    if (whole := name.removesuffix("_x10")) in CLASS_COUNTS:
        larger = generated(lambda: multiplied(classes(whole), 10, rng), CLASS_COUNTS[whole])
        return larger._replace(language=name[:2])
    if size := re.fullmatch(r"synthetic_(\d+)([km]?)", name):
        count = int(size[1]) * {"": 1, "k": 1000, "m": 1_000_000}[size[2]]
        # News, reviews and abstracts: zh_tc10 would repeat several of zh_sogou's subjects.
        sets = ["zh_sogou", "zh_shopping10", "zh_csldcp"]
        return generated(lambda: synthetic(map(classes, sets), count, rng), SYNTHETIC_CLASSES)
    raise SystemExit(f"There is no input named {name}. Choose from {', '.join(NAMES)}.")


def load(name: str, data: Path = DATA, scratch: Path = SCRATCH) -> tuple[list[str], list[str]]:
    """An input's texts as the peers read them, and their labels (blank if it has none)."""
    source = get(name, data, scratch)
    texts, labels = peers.read(source.path, source.encoding), source.labels()
    return list(texts.values()), [labels.get(key, "") for key in texts]


def built(path: Path, build: Callable[[Path], object]) -> Path:
    """Build a file or folder unless it is there. An interrupted build leaves nothing to be reused."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as staging:
            draft = Path(staging) / path.name
            build(draft)
            draft.replace(path)
    return path


def unpacked(name: str, data: Path = DATA, scratch: Path = SCRATCH) -> Path:
    """The folder that NAME.tar.xz holds."""

    def extract(path: Path) -> None:
        with tarfile.open(data / f"{name}.tar.xz") as archive:
            archive.extractall(path.parent, filter="data")

    return built(scratch / name, extract)


def copy_sample(source: Input, count: int, folder: Path, rng: random.Random) -> None:
    for key in rng.sample(sorted(source.labels()), count):
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source.path / key, folder / key)


def write_jsonl(path: Path, documents: Labelled) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, (label, text) in enumerate(documents):
            print(
                json.dumps({"id": f"d{number}", "label": label, "text": text}, ensure_ascii=False), file=file
            )


def write_xlsx(path: Path, source: Input) -> None:
    import xlsxwriter

    columns = ["id", "label", "text"]
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, columns)
        for row, record in enumerate(peers.records(source.path), 1):
            sheet.write_row(row, 0, [record[column] for column in columns])


def joined(classes: Classes, parts: int) -> Labelled:
    for label, texts in classes.items():
        for start in range(0, len(texts), parts):
            yield label, "\n".join(texts[start : start + parts])


def spliced(classes: Classes, count: int, rng: random.Random) -> Labelled:
    """Headlines made of the first half of one's words and the second half of another's."""
    import rjieba

    for label in rng.choices(list(classes), k=count):
        first, second = map(rjieba.cut, rng.sample(classes[label], 2))
        yield label, "".join(first[: len(first) // 2] + second[len(second) // 2 :])


def recombined(classes: Classes, lengths: Iterable[tuple[str, int]], rng: random.Random) -> Labelled:
    """For each label and length, a text of about that length drawn from the class's sentences."""
    pools = {label: list(sentences(texts)) for label, texts in classes.items()}
    for label, length in lengths:
        text = rng.choice(pools[label])
        # Stopping at the nearer end of a sentence keeps the mean length on target.
        while len(text) + len(sentence := rng.choice(pools[label])) / 2 < length:
            text += sentence
        yield label, text


def sentences(texts: list[str]) -> Iterator[str]:
    for text in texts:
        # The abstracts end their sentences with an ASCII full stop.
        for sentence in map(str.strip, re.split(r"[。！？!?\n\0]|\.(?![0-9A-Za-z])", text)):
            if 5 <= len(sentence) <= 200:
                yield sentence + "。"


def multiplied(classes: Classes, times: int, rng: random.Random) -> Labelled:
    """`times` new documents for each real one, of its class and length."""
    lengths = [(label, len(text)) for label, texts in classes.items() for text in texts] * times
    rng.shuffle(lengths)
    return recombined(classes, lengths, rng)


def synthetic(sets: Iterable[Classes], count: int, rng: random.Random) -> Labelled:
    """Documents of about 200 characters from the sets' largest classes."""
    merged = {label: texts for classes in sets for label, texts in classes.items()}
    labels = sorted(merged, key=lambda label: -len(merged[label]))[:SYNTHETIC_CLASSES]
    lengths = ((rng.choice(labels), 200) for _ in range(count))
    return recombined({label: merged[label] for label in labels}, lengths, rng)
