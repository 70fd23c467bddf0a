import logging
from collections import Counter
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wenju.output.report.breakdown import TOP_VALUES, breakdown

DAYS = [date(2024, 3, 5), date(2024, 3, 5), date(2024, 3, 21), date(2024, 2, 28)]


def of(values):
    return breakdown("when", iter(values), iter([0] * len(values)), 1)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 40), st.integers(-1, 2)), max_size=120))
def test_counts_equal_a_plain_count(pairs):
    result = breakdown("c", (f"v{value}" for value, _ in pairs), (cluster for _, cluster in pairs), 3)
    for label, row in zip(result.labels, result.counts, strict=True):
        assert row == [pairs.count((int(label[1:]), cluster)) for cluster in (0, 1, 2, -1)]
    assert sum(map(sum, result.counts)) + sum(result.other) == len(pairs)


def test_rare_values_are_summed_as_other():
    values = [f"v{n}" for n in range(30) for _ in range(n)]
    top = Counter(values).most_common(TOP_VALUES)
    assert (of(values).labels, of(values).other) == ([value for value, _ in top], [sum(range(10)), 0])


@pytest.mark.parametrize(
    "spelling",
    [
        "{0.year}/{0.month}/{0.day}",
        "{0.year}年{0.month}月{0.day}日",
        "{0.year}年{0.month}月{0.day}日 星期二 下午3:20",
        "{0:%y}年{0.month}月{0.day}日10时",
        "{0:%Y%m%d}",
        "{0:%Y%m%d}T101500Z",
        "{0:%Y.%m.%d}",
        "{0}T23:15:00.5+08:00",
        "{0:%B} {0.day}th, {0.year} at 3:20 PM",
        "{0:%a, %d %b %Y} 10:00:00 GMT",
        "{0:%d-%b-%y}",
        "{0:%d.%m.%Y}",
        "{0.month}/{0.day}/{0:%y} 9:05",
        "{0:%m/%d/%Y}",
    ],
)
def test_every_spelling_gives_the_same_trend(spelling):
    assert of([spelling.format(day) for day in DAYS]) == of(DAYS)


def test_a_spreadsheets_own_types_are_dates():
    assert of([20240305.0, datetime(2024, 3, 5, 9), "２０２４－０３－２１", DAYS[3]]) == of(DAYS)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["2024-02-28", "2024-03-01"], ["2024-02-28", "2024-02-29", "2024-03-01"]),
        (["2023-11-01", "2024-03-31"], ["2023-11", "2023-12", "2024-01", "2024-02", "2024-03"]),
        (["2024年1月", "March 2024"], ["2024-01", "2024-02", "2024-03"]),
        (["2024-03-01", "2024-03-20"], ["2024-02-26", "2024-03-04", "2024-03-11", "2024-03-18"]),
        (["2023-01-01", "2024-03-31"], ["2023-Q1", "2023-Q2", "2023-Q3", "2023-Q4", "2024-Q1"]),
        (["2011-01-01", "2020-05-05"], [str(year) for year in range(2011, 2021)]),
    ],
)
def test_periods_suit_the_span_and_empty_ones_are_filled_in(values, labels):
    result = of(values)
    assert (result.is_trend, result.labels) == (True, labels)
    assert [row[0] for row in result.counts] == [1, *[0] * (len(labels) - 2), 1]


def test_one_far_date_neither_flattens_the_rest_nor_brings_empty_periods():
    days = [date(1970, 1, 1), *(date(2024, 3, 1) + timedelta(n) for n in range(20))]
    assert (of(days).labels, of(days).is_trend) == ([*map(str, days)], False)


@pytest.mark.parametrize("spelling", ["{}", "{}.0", "{}星", "{} stars", "{}/5"])
def test_ratings_stand_in_their_order_with_means_and_sums(spelling):
    cells = [*map(spelling.format, [4, 4, 4, 5, 5, 2, 1, 3]), "", "n/a"]
    result = breakdown("rating", cells, [0, 0, 0, 0, 1, 1, 1, -1, 1, 2], 3)
    assert (result.labels, result.other) == ([*map(spelling.format, range(1, 6))], [0, 1, 1, 0])
    assert (result.means, result.sums, result.mean) == ([4.25, 8 / 3, None, 3], [17, 8, 0, 3], 3.5)


def test_prices_are_no_years_and_codes_are_no_amounts():
    def by(column, cells):
        return breakdown(column, cells, [0] * len(cells), 1)

    assert (by("price", [2099, 1899, 1999]).labels, by("price", [1999]).is_trend) == (
        ["1899", "1999", "2099"],
        False,
    )
    assert by("年份", [2019, 2021]).labels == ["2019", "2020", "2021"]
    assert not by("order", ["110101199003070011", "110101199003070012"]).is_numeric
    assert not by("user_id", [1, 2]).is_numeric and not by("zip", ["01234", "12345"]).is_numeric


@given(
    st.sets(st.integers(-50, 10**7) | st.integers(0, 30), min_size=TOP_VALUES + 1, max_size=60),
    st.sampled_from([1, 1000, 7]),
)
def test_many_numbers_fall_into_a_few_ranges_that_hold_them(numbers, divisor):
    numbers = [number / divisor for number in numbers]
    result = of(numbers)
    assert len(result.labels) <= TOP_VALUES and not result.other
    starts = [float(label.split(" – ")[0]) for label in result.labels]
    for start, end, row in zip(starts, [*starts[1:], 1e99], result.counts, strict=True):
        assert row[0] == sum(start <= number < end for number in numbers)


def test_cells_without_a_date_are_counted_apart():
    result = of([*DAYS, *DAYS, None, "", "unknown", "2024-02-30"])
    assert (result.is_trend, result.other) == (True, [4, 0])


@pytest.mark.parametrize("values", [["03/04/2024", "05/06/2024"], ["13/01/2024", "01/13/2024"]])
def test_unsettled_dates_stay_plain_values_with_a_notice(values, caplog):
    with caplog.at_level(logging.INFO, "wenju"):
        result = of(values)
    assert (result.is_trend, sorted(result.labels)) == (False, sorted(values))
    assert "which part is the day" in caplog.text


@pytest.mark.parametrize("values", [["1", "5"], ["2024.5"], ["1.2.10"], ["May"], ["10-20"], ["600519"], [""]])
def test_other_values_are_no_trend(values):
    assert not of(values).is_trend
