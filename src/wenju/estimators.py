"""KMeans and Vectorizer, which follow scikit-learn's conventions."""

import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from wenju.arrays import sparse
from wenju.arrays.sparse import Matrix
from wenju.collection.batch import chunks
from wenju.kmeans.points import METRICS, Points
from wenju.kmeans.rows import Distinct
from wenju.kmeans.solver import KMeansOptions, solve
from wenju.represent.vectorizing import fit_space, plain_matrix
from wenju.runtime import threads
from wenju.runtime.errors import InputError, UsageError, require_choice
from wenju.sources import Document
from wenju.terms.counts import Counts, count, merge
from wenju.terms.rules import Rules
from wenju.terms.space import TermCounts
from wenju.tokens.dictionary import word_list
from wenju.tokens.tokenizer import Tokenizer, WordSource

_ROWS_FOR_SHIFT = 1000  # The shift need only be near the mean, so the first rows are enough to find it.


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """K-Means on sparse or dense rows, by Euclidean distance or by cosine.

    `init` is "kmeans++", "random" or an array of shape (n_clusters, n_features). Under cosine, `inertia_`
    sums 1 - cosine, and `transform` gives cosine distances. The result does not depend on the rows' order.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        method: str = "auto",
        init: Any = "kmeans++",
        n_init: int | None = None,
        max_iter: int = 300,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters, self.metric, self.method, self.init = n_clusters, metric, method, init
        self.n_init, self.max_iter, self.random_state, self.n_jobs = n_init, max_iter, random_state, n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "KMeans":
        require_choice("metric", self.metric, METRICS)
        matrix, k = self._checked(X, reset=True), self.n_clusters
        if not isinstance(k, int | np.integer) or not 1 <= k <= matrix.shape[0]:
            raise UsageError(f"n_clusters={k} must be a whole number from 1 to n_samples={matrix.shape[0]}")
        weights = _check_sample_weight(sample_weight, matrix, ensure_non_negative=True, dtype=np.float64)
        given = None if isinstance(self.init, str) else check_array(self.init, dtype=np.float64)
        if given is not None and given.shape != (k, matrix.shape[1]):
            raise UsageError(f"init has the shape {given.shape}, not {(k, matrix.shape[1])}")
        with _threads(self.n_jobs):
            rows = Distinct.of(matrix, self.metric, self.method, weights)
            if not len(rows.points):
                raise InputError("every row is zero or has zero weight")
            if len(rows.points) < k:
                warnings.warn(
                    f"only {len(rows.points)} distinct rows for {k} clusters",
                    ConvergenceWarning,
                    stacklevel=2,
                )
            points, shift = _centred(rows.points, self._shift(rows.points.matrix))
            reachable = min(k, len(points))
            starts = None if given is None else given[:reachable] - shift
            found = solve(points, reachable, self._kmeans_options(), starts)
            # With fewer distinct rows than clusters, the centres repeat.
            centres = (found.centres + shift)[np.arange(k) % reachable]
            unit = self.metric == "cosine" and self.method == "auto"
            self.cluster_centers_ = (sparse.unit_rows(centres) if unit else centres).astype(matrix.dtype)
            self.labels_, costs = self._nearest(matrix)
        self.inertia_, self.n_iter_, self._n_features_out = float(costs @ weights), max(found.passes, 1), k
        return self

    def predict(self, X: Any) -> NDArray[np.int32]:
        return self._nearest(self._checked(X))[0]

    def transform(self, X: Any) -> NDArray[np.floating]:
        """Each row's distance to each centre, as (n_samples, n_clusters)."""
        points, centres = self._against_centres(self._checked(X))
        costs = np.ascontiguousarray(points.costs(centres).T)
        return costs if self.metric == "cosine" else np.sqrt(costs)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of X, so that a higher score is better."""
        matrix = self._checked(X)
        _, costs = self._nearest(matrix)
        return -float(costs @ _check_sample_weight(sample_weight, matrix, dtype=np.float64))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.transformer_tags.preserves_dtype = True, ["float64", "float32"]
        return tags

    def _checked(self, X: Any, reset: bool = False) -> Matrix:
        if not reset:
            check_is_fitted(self)
        options = {
            "accept_sparse": "csr",
            "accept_large_sparse": False,
            "order": "C",
            "force_writeable": False,
        }
        X = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], **options)
        if issparse(X):
            X = csr_array(X, copy=True)
            X.sum_duplicates()
            X.eliminate_zeros()
        return X

    def _kmeans_options(self) -> KMeansOptions:
        init = self.init.replace("k-means", "kmeans") if isinstance(self.init, str) else "kmeans++"
        state = self.random_state
        seed = state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31 - 1)
        return KMeansOptions(
            self.method, init, self.max_iter, None if self.n_init == "auto" else self.n_init, int(seed)
        )

    def _shift(self, rows: Matrix) -> NDArray | None:
        """The mean to subtract from dense rows far from the origin, where rounding swamps distances."""
        if self.metric == "cosine" or not isinstance(rows, np.ndarray):
            return None
        some = rows[:_ROWS_FOR_SHIFT]
        return some.mean(axis=0) if np.square(some.mean(axis=0)).sum() > some.var(axis=0).sum() else None

    def _against_centres(self, matrix: Matrix) -> tuple[Points, NDArray]:
        centres = self.cluster_centers_.astype(np.float64)
        wanted = None if issparse(matrix) else self._shift(centres)
        points, shift = _centred(Points(matrix, self.metric), wanted)
        return points, centres - shift

    def _nearest(self, matrix: Matrix) -> tuple[NDArray[np.int32], NDArray[np.floating]]:
        """Each row's nearest centre, and its cost there: the squared distance, or 1 - cosine."""
        with _threads(self.n_jobs):
            points, centres = self._against_centres(matrix)
            return points.nearest(centres)[:2]


def _centred(points: Points, shift: NDArray | None) -> tuple[Points, NDArray | float]:
    if shift is None:
        return points, 0.0
    shift = shift.astype(points.matrix.dtype)
    return Points(points.matrix - shift, points.metric, points.weights), shift


class Vectorizer(TransformerMixin, BaseEstimator):
    """Texts to a float32 CSR matrix: unit rows of (1 + log count) * idf or, with weighting="tf", counts.

    `min_df` is a number of documents and `max_df` a share. Each word list is a file or a list. `stop_words`
    adds to the built-in Chinese and English lists, which `common_words=True` turns off; "english" stands for
    scikit-learn's list.
    """

    def __init__(
        self,
        *,
        tokenizer: str = "jieba",
        dictionary: WordSource = None,
        user_dict: WordSource = None,
        stop_words: WordSource = None,
        common_words: bool = False,
        weighting: str = "tfidf",
        min_df: int = 1,
        max_df: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.tokenizer, self.dictionary, self.user_dict = tokenizer, dictionary, user_dict
        self.stop_words, self.common_words, self.weighting = stop_words, common_words, weighting
        self.min_df, self.max_df, self.n_jobs = min_df, max_df, n_jobs

    def fit(self, X: Iterable[str], y: Any = None) -> "Vectorizer":
        with _threads(self.n_jobs):
            self._fit(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> csr_array:
        with _threads(self.n_jobs):
            return plain_matrix(self._fit(X), self.space_)

    def transform(self, X: Iterable[str]) -> csr_array:
        check_is_fitted(self)
        with _threads(self.n_jobs):
            return plain_matrix(TermCounts(self._counts(X), self.space_.rules), self.space_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Each column's commonest spelling."""
        check_is_fitted(self)
        return np.array(TermCounts(self._usage, self.space_.rules).spellings(self.space_.keys), object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.get_feature_names_out())}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _fit(self, texts: Iterable[str]) -> TermCounts:
        self.tokenizer_ = Tokenizer.load(self.tokenizer, self.dictionary, self.user_dict)
        rules = Rules(self._stop_words(), self.tokenizer_.own_words, drop_common_words=not self.common_words)
        counts = self._counts(texts)
        self.space_, terms = fit_space(counts, rules, self.weighting, self.min_df, self.max_df)
        self._usage = counts.summed()
        return terms

    def _stop_words(self) -> tuple[str, ...]:
        if isinstance(self.stop_words, str) and self.stop_words == "english":
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            return tuple(sorted(ENGLISH_STOP_WORDS))
        return word_list(self.stop_words)

    def _counts(self, texts: Iterable[str]) -> Counts:
        if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
            raise UsageError("give a list or a column of texts, not one string or a whole table")
        documents = (Document("", _text(text), {}) for text in texts)
        runs = ([document.text for document in chunk.documents] for chunk in chunks(documents))
        counted = list(threads.each(partial(count, tokenizer=self.tokenizer_), runs))
        return merge(counted or [count([], self.tokenizer_)])


def _text(value: object) -> str:
    """The text, or "" for a missing value of Python, NumPy or pandas."""
    if not isinstance(value, str) and str(value) not in ("None", "nan", "<NA>"):
        raise UsageError(f"a text must be a str, not {type(value).__name__}")
    return value if isinstance(value, str) else ""


def _threads(jobs: int | None) -> Any:
    """Use this many threads. As in scikit-learn, -1 means every core; so does any negative number."""
    return threads.use(None if jobs and jobs < 0 else jobs)
