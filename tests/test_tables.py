import numpy as np
import openpyxl
import pytest
from sklearn.datasets import make_blobs
from support import TABLES, groups

import wenju

COSINE = {"metric": "cosine", "method": "classic"}


def centres(result):
    return np.array([list(cluster.centre.values()) for cluster in result.clusters])


def test_the_six_points():
    lines = []
    result = wenju.table(TABLES / "six-points.csv", seed_docs=["Pt1", "Pt5"], trace=lines.append, **COSINE)
    assert result.labels.tolist() == [0, 1, 0, 0, 1, 1]
    np.testing.assert_allclose(
        centres(result), [[1.667, 2.333, 0.333, 0, 2.667], [2, 1, 2.667, 4, 0.667]], atol=1e-3
    )
    assert [line for line in lines if line.startswith("Pass")] == [
        "Pass 1 (k-means): 6 moved",
        "Pass 2 (k-means): nothing changed",
    ]
    assert {
        "    Pt2: 0.543, 0.088 -> 1",
        "  members of 0: Pt1, Pt3, Pt4",
        "  centre of 1: (2.000, 1.000, 2.667, 4.000, 0.667)",
    } < set(lines)


@pytest.mark.parametrize(("second", "labels"), [("text4", [0, 0, 0, 1, 1, 1]), ("text3", [0, 1, 1, 0, 0, 0])])
def test_the_six_vectors(second, labels):
    assert (
        wenju.table(TABLES / "six-vectors.csv", seed_docs=["text1", second], **COSINE).labels.tolist()
        == labels
    )


@pytest.mark.parametrize("state", range(5))
def test_the_guards(state):
    result = wenju.table(TABLES / "guards.tsv", 3, scale="mean", random_state=state)
    assert result.inertia == pytest.approx(322.199, abs=1e-3)
    assert [cluster.size for cluster in result.clusters] == [13, 8, 8]
    expected = [[3.925, 9.138, 15.475], [4.138, 5.023, 19.592], [6.150, 3.075, 15.312]]
    np.testing.assert_allclose(sorted(centres(result).tolist()), expected, atol=1e-3)


@pytest.mark.parametrize("scale", ["zscore", "mean", "minmax", "none"])
def test_ids_are_no_feature_and_a_constant_column_does_no_harm(run, tmp_path, scale):
    rows = "".join(f"{1000 * n},{1 + n % 2 * 9 + n / 100},7\n" for n in range(1, 9))
    (tmp_path / "t.csv").write_text(f"id,x,y\n{rows}")
    ran = run("table", "t.csv", "-k", 2, "--scale", scale)
    assert "Columns used: x, y." in ran.err
    assert "x high" in ran.out
    assert "nan" not in ran.out
    assert groups(wenju.table("t.csv", 2, scale=scale).labels) == groups([0, 1] * 4)


def test_a_blank_cell_is_located(run, tmp_path):
    (tmp_path / "t.csv").write_text("id,x,y\n1000,1,2\n2000,,3\n3000,4,5\n")
    assert "row 3" in run("table", "t.csv", "-k", 2, code=1).err


def test_seed_centres_are_in_the_files_units_and_no_cluster_stays_empty(run, tmp_path):
    (tmp_path / "t.csv").write_text("x\n0\n1\n2\n100\n")
    seeds = [part for centre in (1, 90, 1000) for part in ("--seed-centre", centre)]
    labels = [
        row["cluster"] for row in run("table", "t.csv", *seeds, "--method", "classic", "--format", "csv").rows
    ]
    assert (set(labels), labels[1], labels[3]) == ({"0", "1", "2"}, "0", "1")


@pytest.mark.parametrize(("k", "columns"), [(4, 2), (17, 3), (6, 50)])
def test_k_is_chosen(k, columns):
    rows, _ = make_blobs(200 * k, columns, centers=k, cluster_std=0.2, random_state=1)
    choice = wenju.table(rows, scale="none").choice
    assert (choice.k, choice.has_structure) == (k, True)


@pytest.mark.parametrize("columns", [2, 50])
@pytest.mark.parametrize("draw", ["normal", "uniform"])
def test_noise_has_no_structure(columns, draw):
    assert not wenju.table(getattr(np.random.default_rng(0), draw)(size=(600, columns))).choice.has_structure


def test_a_row_of_zeros_has_no_cosine_cluster():
    rows = list(wenju.table(np.array([[1.0, 0], [0, 0], [0, 1], [1, 0.1]]), 2, metric="cosine").assignments())
    assert [row.cluster for row in rows] == [0, -1, 1, 0]
    assert "zeros" in rows[1].note


def test_a_saved_table_is_assigned_edited_and_exported(run):
    guards = TABLES / "guards.tsv"
    fitted = run("table", guards, "-k", 3, "-o", "out", "--format", "csv").rows
    run("edit", "out", "split", 0)
    again = run("assign", "out", guards, "--format", "csv").rows
    assert {new["cluster"] for old, new in zip(fitted, again, strict=True) if old["cluster"] == "0"} == {
        "0",
        "3",
    }
    assert all(old["cluster"] in ("0", new["cluster"]) for old, new in zip(fitted, again, strict=True))
    run("export", "out", "--to", "rows.csv")
    with open("rows.csv", encoding="utf-8-sig") as file:  # noqa: PTH123
        assert file.readlines()[1].startswith(guards.read_text("utf-8").splitlines()[0].replace("\t", ","))


@pytest.mark.parametrize("method", ["auto", "classic"])
def test_parallel_rows_are_one_row_under_cosine(method):
    with pytest.raises(wenju.InputError, match="only 2 distinct rows"):
        wenju.table([[1, 2], [2, 4], [3, 6], [5, 1]], 3, metric="cosine", method=method)


def test_a_far_outlier_does_not_blur_float32_rows():
    rows, truth = make_blobs(60, centers=[[0, 0], [5, 0], [0, 5]], cluster_std=0.3, random_state=0)
    result = wenju.table(np.vstack([rows, [[1e6, 0]]]).astype(np.float32), 4, scale="none")
    assert groups(result.labels) == groups([*truth, 3])


def test_assign_follows_the_saved_columns_and_takes_no_minimum_cosine():
    rows, _ = make_blobs(20, centers=[[0, 10], [10, 0]], random_state=0)
    result = wenju.table(rows, 2, columns=["column2", "column1"])
    assert (result.assign(rows).labels == result.labels).all()
    with pytest.raises(wenju.UsageError, match="distance"):
        result.assign(rows, min_score=0.5)


@pytest.mark.parametrize(
    ("text", "ids", "columns"),
    [
        ("country,2019,2020\nA,1,2\nB,4,5\nC,1,1\n", ["A", "B", "C"], ["2019", "2020"]),
        (",a,b\n10,1,5\n20,2,7\n35,3,9\n", ["10", "20", "35"], ["a", "b"]),
        (
            "red team 4.5 9.1\nblue 4.1 8.8\nthe green team 7 1\n",
            ["red team", "blue", "the green team"],
            ["column2", "column3"],
        ),
    ],
)
def test_headers_of_years_unnamed_indexes_and_names_with_spaces(tmp_path, text, ids, columns):
    (tmp_path / "t.txt").write_text(text)
    result = wenju.table(tmp_path / "t.txt", 2)
    assert (result.ids, list(result.clusters[0].centre)) == (ids, columns)
    result.export(tmp_path / "t.xlsx")
    assert openpyxl.load_workbook(tmp_path / "t.xlsx")["documents"]["B2"].data_type == "n"
