import pickle

import numpy as np
import pandas as pd
import pytest
from support import topics

import wenju

INDEXES = {
    "shuffled": pd.Index(np.random.default_rng(0).permutation(30) * 2),
    "text": pd.Index([f"r{n}" for n in range(30)], name="key"),
    "repeated": pd.Index([1, 2, 3] * 10),
    "dates": pd.date_range("2024-03-01", periods=30, tz="Asia/Shanghai"),
    "periods": pd.period_range("2024-03", periods=30, freq="M"),
    "categories": pd.CategoricalIndex([*"abc"] * 10),
    "levels": pd.MultiIndex.from_product([[*"abc"], range(10)], names=["shop", None]),
}


def frame(index=INDEXES["shuffled"], seed=0):
    return pd.DataFrame({"text": topics(rows=10, vocabulary=12, seed=seed)[0], "n": range(30)}, index)


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_a_result_has_the_frames_index_even_after_saving(index, tmp_path):
    result = wenju.cluster(frame(index), 3, where="n>=4")
    result.save(tmp_path / "out", report=False)
    for version in (result, wenju.load(tmp_path / "out"), pickle.loads(pickle.dumps(result))):
        found = version.to_frame().index
        assert (found.tolist(), found.dtype, found.names) == (index[4:].tolist(), index.dtype, index.names)
        assert version.to_frame()["cluster"].tolist() == result.labels.tolist()
    assert result.ids == [str(n) for n in range(5, 31)]
    assert wenju.cluster(tmp_path / "out", 2, where="n>=20").to_frame().index.equals(index[20:])
    assert wenju.table(frame(index), 2, columns="n", where="n>=4").to_frame().index.equals(index[4:])


def test_every_kind_of_result_leads_back_to_its_rows():
    df = frame()
    df.iloc[7, 0] = df.iloc[2, 0]
    result, matches = wenju.cluster(df, 3), wenju.similar(df, all=True, n=2).to_frame()
    for rows in (result.members(1).to_frame(), result.assign(df["text"][::-1]).to_frame(), matches):
        assert df.loc[rows.index, "text"].tolist() == rows["title"].tolist()
    assert (df.loc[matches["query_index"], "n"] + 1).astype(str).tolist() == matches["query"].tolist()
    assert "query_index" not in wenju.similar(df, text=df.iloc[0, 0]).to_frame()
    assert wenju.dupes(df).to_frame()["kept_index"].to_dict() == dict.fromkeys(df.index[[2, 7]], df.index[2])
    assert wenju.dupes(df.iloc[:3]).to_frame().empty
    vectors = wenju.vectorize(df)
    terms = vectors.to_frame()
    assert terms.index.equals(df.index) and [*terms.columns] == vectors.vocabulary
    assert (terms.to_numpy() == vectors.matrix.toarray()).all()
    assert result.summary().to_frame()["size"].sum() == result.by("n").to_frame()["size"].sum() == 30


def test_the_index_follows_additions_and_undo(tmp_path):
    first, second = frame(), frame(pd.RangeIndex(100, 130), seed=1)
    wenju.cluster(first, 3).add(second).add(["qbx qcx qdx"]).save(tmp_path / "out", report=False)
    result = wenju.load(tmp_path / "out")
    assert result.to_frame().index.tolist() == [*first.index, *second.index, None]
    assert result.undo().undo().to_frame().index.equals(first.index)


def test_without_a_frame_rows_count_from_zero(result):
    assert result.to_frame().index.tolist() == list(range(60))
    assert result.to_frame()["id"].tolist() == result.ids
