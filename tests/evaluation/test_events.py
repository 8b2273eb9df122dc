import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from earwitness.evaluation.events.curves import average_precision
from earwitness.evaluation.events.matching import RULES, covered, within_collar, within_iou
from earwitness.evaluation.events.report import Case, report


def case(true, said, complete=("cough", "music"), duration=36, scores=None):
    events = [{"label": label, "start": start, "end": end, "prob": 0.9} for label, start, end in said]
    return Case(duration, true, events, frozenset(complete), scores)


def test_the_three_rules():
    true = [("cough", 1, 2), ("cough", 5, 6), ("cough", 9, 10), ("cough", 20, 21)]
    said = [("cough", 1.1, 2.1), ("cough", 5.3, 6), ("cough", 9, 9.2), ("cough", 9.8, 10), ("cough", 30, 31)]
    found = report([case(true, said)])
    assert [(found[rule]["precision"], found[rule]["recall"]) for rule in ("overlap", "iou", "collar")] == [
        (0.8, 0.75),
        (0.4, 0.5),
        (0.2, 0.25),
    ]
    assert found["false_per_hour"] == 100


def test_a_class_never_found_scores_zero_and_an_unmarked_one_is_not_scored():
    found = report([case([("cough", 1, 2), ("music", 0, 9)], [("cough", 1, 2), ("horn", 1, 2)]), case([], [])])
    assert (list(found["classes"]), found["overlap"]["f1"], found["hours"]) == (["cough", "music"], 0.5, 0.02)


def test_average_precision():
    assert average_precision(np.array([0.9, 0.8, 0.7, 0.7, 0]), np.array([1, 0, 1, 0, 1], bool)) == pytest.approx(0.5)


apart = st.sets(st.integers(0, 60), max_size=12).map(
    lambda s: np.array(sorted(s)[: len(s) // 2 * 2], float).reshape(-1, 2)
)


@given(apart, apart)
def test_coverage_is_the_sum_of_intersections(spans, by):
    assert covered(spans, by) == pytest.approx([sum(max(0, min(b, d) - max(a, c)) for c, d in by) for a, b in spans])


@given(apart, apart, st.sampled_from([0.02, 0.1]))
def test_one_to_one_matches_are_as_many_as_can_be(true, said, unit):
    true, said = true * unit, said * unit
    for rule, fits in (("iou", within_iou), ("collar", within_collar)):
        table = np.array([[fits(a, b) for b in said] for a in true], int).reshape(len(true), len(said))
        assert RULES[rule](true, said)[0] == table[linear_sum_assignment(table, maximize=True)].sum()


@given(apart.filter(len))
def test_the_truth_scores_one(spans):
    true = [("cough", a, b) for a, b in spans]
    found = report([case(true, true, duration=60)])
    assert [found[rule]["f1"] for rule in ("overlap", "iou", "collar")] + [
        found["psds"],
        found["frame_map"],
    ] == pytest.approx([1] * 5)


def test_psds_and_collar_f1_agree_with_sed_scores_eval():
    peer = pytest.importorskip("sed_scores_eval")
    from sed_scores_eval.base_modules.scores import create_score_dataframe

    from earwitness.core.intervals import runs

    rng, labels, cases, tables, truth = np.random.default_rng(0), ["cough", "music"], [], {}, {}
    for name in map(str, range(40)):
        true = [(label, at + rng.uniform(0, 5), at + rng.uniform(6, 9)) for label in labels for at in (0, 10)]
        times, scores = np.arange(500) * 0.04, {}
        for label in labels:
            present = sum((a < times) & (times < b) for each, a, b in true if each == label)
            noise = np.convolve(rng.standard_normal(500), np.ones(25) / 25, "same")
            scores[label] = np.round(np.clip(0.25 + 0.5 * present + 0.8 * noise, 0, 1), 2)
        said = [(label, a * 0.04, b * 0.04) for label in labels for a, b in runs(scores[label] > 0.505)]
        cases.append(case(true, said, duration=20, scores=scores))
        tables[name] = create_score_dataframe(np.array(list(scores.values())).T, np.arange(501) * 0.04, labels)
        truth[name] = [(a, b, label) for label, a, b in true]
    found = report(cases)
    settings = {"dtc_threshold": 0.7, "gtc_threshold": 0.7, "alpha_st": 1, "max_efpr": 100}
    psds = peer.intersection_based.psds(tables, truth, dict.fromkeys(truth, 20), **settings)[0]
    collar = peer.collar_based.fscore(tables, truth, 0.505, onset_collar=0.2, offset_collar=0.2, offset_collar_rate=0.2)
    assert 0.1 < psds < 0.95
    assert (found["psds"], found["collar"]["f1"]) == pytest.approx((psds, collar[0]["macro_average"]), abs=1e-6)


def test_the_command_on_saved_results_and_on_the_model(cli, talk, tmp_path):
    (tmp_path / "talk.mp3").write_bytes(talk.read_bytes())
    (tmp_path / "ref.csv").write_text("file,onset,offset,label\ntalk.mp3,2.9,6.9,Siren\ntalk.mp3,1,2,Dog\n")
    cli("detect", "talk.mp3", "--json", "out.jsonl")
    for results in (["out.jsonl"], []):
        assert json.loads(cli("evaluate", "events", "ref.csv", *results, "--json").stdout)["iou"]["f1"] == 0.5
    assert "macro" in cli("evaluate", "events", "ref.csv", "out.jsonl", "--plot", "chart.png").stdout
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    (tmp_path / "ref.csv").write_text("other.wav,1,2,dog\n")
    assert "no events for other.wav" in cli("evaluate", "events", "ref.csv", "out.jsonl").stderr
