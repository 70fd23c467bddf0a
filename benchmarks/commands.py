"""Run wenju's commands beside their peers as whole processes, and print time, memory and quality."""

import argparse
import csv
import io
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import harness
import inputs
import peers
from inputs import Input

WENJU = Path(sysconfig.get_path("scripts")) / "wenju"
SAMPLE = Input(Path(__file__).resolve().parent.parent / "corpora" / "news_zh", 6)
TABLES = {"s1": 15, "s3": 15, "unbalance": 8, "a3": 50, "birch1": 100}
COLUMNS = "x0,x1"
# For each job: the peer that times are compared with, the default inputs and the measure of its result.
JOBS = {
    "cluster": ("tuned", "zh_sogou,en_20ng,zh_thucnews_titles,zh_200", "NMI"),
    "dupes": ("minhash", "zh_sogou", "Copies found"),
    "similar": ("neighbors", "zh_sogou", "Matches of the same class"),
    "vectorize": ("vectorize", "zh_sogou", "Result"),
    "segment": ("segment", "sentence,pku", "Tokens"),
    "table": ("table", "birch1", "Inertia"),
}


def find_input(name: str, args: argparse.Namespace) -> Input:
    if args.job == "table" and name in TABLES:
        return Input(args.data / "tables" / f"{name}.csv", TABLES[name], labelled=False)
    if args.job == "segment" and name == "pku":
        return Input(
            inputs.unpacked("sighan_pku", args.data, args.scratch) / "pku_test.utf8", 0, labelled=False
        )
    if args.job == "segment" and name == "sentence":
        sentence = "本市地铁三号线明天开通，沿线居民出行更方便了。\n".encode()
        path = inputs.built(args.scratch / "sentence.txt", lambda path: path.write_bytes(sentence))
        return Input(path, 0, labelled=False)
    if args.job in ("table", "segment"):
        choices = ", ".join(TABLES) if args.job == "table" else "sentence, pku"
        raise SystemExit(f"{args.job} has no input named {name}. Choose from {choices}.")
    return inputs.get(name, args.data, args.scratch)


def contestants(args: argparse.Namespace, source: Input, state: int, out: Path) -> dict[str, harness.Command]:
    as_csv, settings = ["--format", "csv"], ["-k", source.k, "--random-state", state]
    options: dict[str, harness.Command] = {
        "cluster": [*settings, "-o", out, *([] if args.no_csv else as_csv), "--quiet"],
        "dupes": as_csv,
        "similar": ["--all", *as_csv],
        "vectorize": ["-o", out],
        "segment": [],
        "table": [*settings, "--scale", "none", "--columns", COLUMNS, *as_csv],
    }
    ours = [WENJU, args.job, source.path, *options[args.job]]
    told = ["--encoding", source.encoding]
    commands: dict[str, harness.Command]
    if args.job == "segment":
        commands = {
            f"wenju, {name}": [*ours, "--tokenizer", name] for name in ("jieba", "fmm", "bmm", "bimm")
        }
    elif source.encoding == "utf-8":
        commands = {"wenju": ours}
    else:
        commands = {"wenju, told the encoding": [*ours, *told], "wenju": ours}
    peer_options = [*settings, *told, "--language", source.language, "--columns", COLUMNS, "-o", out]
    for peer in args.peers if args.job == "cluster" else [JOBS[args.job][0]]:
        commands[f"{peer} peer"] = [sys.executable, peers.__file__, peer, source.path, *peer_options]
    return commands


def measure(job: str, source: Input, truth: dict[str, str], stdout: str) -> float | None:
    """The job's measure of what a contestant printed, if there is one."""
    rows = csv.DictReader(io.StringIO(stdout))
    if job == "cluster" and truth:
        from sklearn.metrics import normalized_mutual_info_score

        # Unassigned documents count as one extra cluster, and so do any that were not printed.
        found = {row["id"]: row["cluster"] for row in rows}
        return normalized_mutual_info_score(list(truth.values()), [found.get(key, "-1") for key in truth])
    if job == "similar" and truth:
        # Out of 10 a document, so that leaving out weak matches gains nothing.
        return sum(truth[row["query"]] == truth[row["id"]] for row in rows) / (10 * len(truth))
    if job == "dupes":
        return sum(row["id"] != row["kept"] for row in rows)
    if job == "segment":
        return len(stdout.split())
    if job == "table":
        import pandas as pd

        points = pd.read_csv(source.path, usecols=COLUMNS.split(","), dtype=float)
        centres = points.groupby(pd.Series(row["cluster"] for row in rows)).transform("mean")
        return ((points - centres) ** 2).to_numpy().sum()
    return None


def compare(name: str, args: argparse.Namespace, out: Path) -> Iterator[list[str]]:
    """A table row for each contestant on one input."""

    def race(source: Input, state: int, repeats: int) -> dict[str, harness.Run]:
        commands = contestants(args, source, state, out)
        return harness.race(commands, repeats, after_each=lambda: shutil.rmtree(out, ignore_errors=True))

    source = find_input(name, args)
    source = source._replace(k=args.k or source.k)
    truth = {} if args.no_csv else source.labels()
    small = {"table": "s1", "segment": "sentence"}.get(args.job)
    race(find_input(small, args) if small else SAMPLE, state=0, repeats=1)  # fills the caches
    races = [race(source, state, args.repeats) for state in range(args.states)]
    results = {who: harness.medians([each[who] for each in races]) for who in races[0]}
    reference = results.get(f"{JOBS[args.job][0]} peer")
    for who, result in results.items():
        measures = [measure(args.job, source, truth, each[who].stdout) for each in races]
        known = [value for value in measures if value is not None]
        quality = format(mean(known), ".3f" if args.job in ("cluster", "similar") else ".6g") if known else ""
        speed = f"{reference.seconds / result.seconds:.2f}x" if reference else ""
        yield [name, who, f"{result.seconds:.2f}", f"{result.peak_mb:.0f}", quality, speed]


def names(text: str) -> list[str]:
    return [name for name in text.split(",") if name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument(
        "--scratch", type=Path, default=inputs.SCRATCH, help="keeps built inputs between runs"
    )
    parser.add_argument("--job", choices=JOBS, default="cluster")
    parser.add_argument(
        "--inputs", type=names, help=f"`scored` for the nine sets, or {', '.join(inputs.NAMES)}"
    )
    parser.add_argument("--peers", type=names, default=list(peers.CLUSTERERS), help="tuned,tutorial,sib")
    parser.add_argument(
        "--repeats", type=int, default=3, help="runs for each random state; the quickest is shown"
    )
    parser.add_argument("--states", type=int, default=1, help="random states that quality is averaged over")
    parser.add_argument("--no-csv", action="store_true", help="save the assignments but don't print or score")
    parser.add_argument("-k", type=int, help="clusters, instead of the input's number of classes")
    args = parser.parse_args()
    if not (args.data / "text").is_dir():
        parser.error(f"{args.data} has no text folder; point --data at the data sets")
    if min(args.repeats, args.states) < 1:
        parser.error("--repeats and --states must be at least 1")

    reference, default_inputs, measure_name = JOBS[args.job]
    asked = args.inputs or names(default_inputs)
    chosen = [name for item in asked for name in (inputs.SCORED if item == "scored" else [item])]
    header = [
        "Input",
        "Contestant",
        "Seconds",
        "Peak MB",
        measure_name,
        f"Speed against the {reference} peer",
    ]
    args.scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.scratch) as folder:
        harness.print_table(
            header, (row for name in chosen for row in compare(name, args, Path(folder, "out")))
        )


if __name__ == "__main__":
    main()
