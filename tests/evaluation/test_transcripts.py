"""`evaluate transcripts`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.core import taxonomy
from earwitness.core.class_names import any_class
from earwitness.corpus.utterances import Utterance, read_utterances
from earwitness.errors import FormatError
from earwitness.evaluation.transcripts import compare
from earwitness.formats.tag_table import load_spelling
from earwitness.merge.tag_text import parse, pieces, without_tags, written

from paths import CORPUS


def scored(*pairs, result=False):
    references = [Utterance(f"d/{i}.wav", true) for i, (true, _) in enumerate(pairs)]
    return compare(
        references, [Utterance(f"/x/d/{i}.wav", said, is_result=result) for i, (_, said) in enumerate(pairs)]
    )


def lines(path, *records, encoding="utf-8"):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding)
    return path


def test_a_tag_is_one_character_and_rates_are_means_beside_pooled_ones():
    found = scored(("你好，[laugh] 世界。", "你好[cough]世界"), ("One two, three!", "one too three"))
    assert found["cer"] == pytest.approx((1 / 5 + 1 / 11) / 2)
    assert found["pooled"] == pytest.approx({"cer": 2 / 16, "cer_without_tags": 1 / 15, "wer": 1 / 7})
    assert (found["cer_without_tags"], found["wer"], found["tag_accuracy"]) == pytest.approx((1 / 22, 1 / 6, 0.5))


@pytest.mark.parametrize(
    ("said", "accuracy", "f1"),
    [
        ("a [SIGH] b c d e f [ cough ]", 1, 1),
        ("a b [sigh 1.20-1.90] c d e f [cough]", 1, 1),
        ("a b c d [sigh] e f [cough]", 1, 0.5),
        ("x y z a [sigh] b c d e f [cough]", 1, 1),
        ("a [cough] b c d e f [sigh]", 0, 0),
        ("a [sigh] [sigh] b c d e f [cough]", 0, 0.8),
        ("<music> a [sigh] b </music> c d e f [cough]", 1, 1),
    ],
)
def test_type_count_order_and_place(said, accuracy, f1):
    found = scored(("a [sigh] b c d e f [cough]", said))
    assert (found["tag_accuracy"], found["tag_f1"]) == (accuracy, f1)


def test_the_17_names_differ_from_each_other_but_not_from_their_classes():
    assert scored(("[chuckle] a", "[laugh] a"))["tag_accuracy"] == 0
    assert scored(("[chuckle] a", "[laugh] a"), result=True)["tag_accuracy"] == 1
    assert scored(("[ahem] a [clap]", "[throat_clear] a <applause> </applause>"))["cer"] == 0
    spelling = load_spelling("mnv17")
    assert len(taxonomy.MNV17) == 17
    assert all(
        any_class(tag) == label == any_class(*spelling.marks(label, True)) for tag, label in taxonomy.MNV17.items()
    )


@given(st.lists(st.sampled_from(["[laugh]", " [ahem] ", "word ", "好", "，", ". ", " "]), max_size=12).map("".join))
def test_rewriting_keeps_words_and_tags(text):
    assert scored((text, written(pieces(text))))["cer"] == 0
    assert scored((text, without_tags(text)))["cer_without_tags"] == 0
    assert parse(without_tags(text)).tags == []


def test_joining_by_file():
    references = [Utterance("a/1.wav", "one"), Utterance("b/1.wav", "two"), Utterance("b/2.wav", "three")]
    found = compare(
        references, [Utterance("C:\\x\\B\\1.WAV", "two"), Utterance("2.flac", None), Utterance("9.wav", "")]
    )
    assert (found["cer"], found["missing"], found["unmatched"]) == (pytest.approx(2 / 3), 2, 1)
    for names, cause in ((["1.wav"], "could be"), (["2.wav"] * 2, "2 times"), (["7.wav"], "no audio file")):
        with pytest.raises(FormatError, match=cause):
            compare(references, [Utterance(name, "") for name in names])


def test_the_command_reads_our_results(cli, tmp_path):
    lines(
        tmp_path / "ref.jsonl",
        {"audio": "a.wav", "txt": "Hi [ahem] there"},
        {"audio": "b.wav", "txt": "x"},
        encoding="utf-8-sig",
    )
    turns = {"file": "in/a.wav", "words": [{"speaker": "Ann"}], "transcript": "Ann: Hi [throat_clear]\nBob: there"}
    lines(tmp_path / "hyp.jsonl", turns, {"file": "in/b.wav", "error": "no audio stream"})
    assert cli("evaluate", "transcripts", "ref.jsonl", "hyp.jsonl", "--json", "out.json").returncode == 0
    found = json.loads((tmp_path / "out.json").read_bytes())
    assert (found["cer"], found["missing"], found["tags"]["throat_clear"]["f1"]) == (0.5, 1, 1)
    assert cli("evaluate", "transcripts", "ref.jsonl", "hyp.jsonl", "--json", "hyp.jsonl").returncode == 2


@pytest.mark.usefixtures("corpus")
def test_mnv17s_own_list():
    utterances = read_utterances(CORPUS.parent / "formats" / "mnv17_test.jsonl")
    found = compare(utterances, [Utterance(each.audio, without_tags(each.text)) for each in utterances])
    assert (found["cer_without_tags"], found["tag_accuracy"], found["utterances"]) == (0, 0, 199)
    assert (set(found["tags"]), found["tags"]["sneeze"]["true"]) == (set(taxonomy.MNV17), 33)
