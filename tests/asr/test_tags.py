import pytest
from tokenizers.pre_tokenizers import ByteLevel

from earwitness.asr import tags
from earwitness.merge.sounds import unite
from earwitness.whisper.tokens import decode


def tokens_of(*pieces):
    splitter = ByteLevel(add_prefix_space=False, use_regex=False)
    return [splitter.pre_tokenize_str(piece)[0][0] for piece in pieces]


@pytest.mark.parametrize(
    ("written", "plain", "found"),
    [
        ([" so", " [", "laugh", "],", " yes"], " so, yes", [("laugh", 1, 4)]),
        ([" [", "ah", "em", "]", "well"], " well", [("ahem", 0, 4)]),
        (["好", "。[", "zap", "][", "Sigh", "]", "我"], "好。我", [("zap", 1, 4), ("sigh", 3, 6)]),
        ([" [", "sic", "]"], " [sic]", []),
    ],
)
def test_tags_are_taken_out_of_the_tokens(written, plain, found):
    rest, taken = tags.take_out(tokens_of(*written), ["zap"])
    assert (decode(rest), len(rest), taken) == (plain, len(written), found)


def test_a_sound_that_both_models_found_appears_once():
    def events(*rows):
        return [dict(zip(("label", "start", "end", "prob"), row, strict=True)) for row in rows]

    detected = events(
        ("music", 0, 20, 0.9),
        ("cough", 1, 1.4, 0.9),
        ("cough", 1.6, 2, 0.8),
        ("sigh", 5, 6, 0.4),
        ("laugh", 8, 9, 0.99),
    )
    written = events(("cough", 1.1, 2.1, 0.7), ("pant", 5, 6.2, 0.8), ("moan", 8, 9, 0.5), ("sneeze", 12, 13, 0.6))
    assert unite(detected, written) == events(
        ("music", 0, 20, 0.9),
        ("cough", 1, 2, 0.9),
        ("pant", 5, 6.2, 0.8),
        ("laugh", 8, 9, 0.99),
        ("sneeze", 12, 13, 0.6),
    )
