import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers.pre_tokenizers import ByteLevel

from earwitness.whisper import mel, timing
from earwitness.whisper.tokens import group


def tokens_of(*pieces):
    splitter = ByteLevel(add_prefix_space=False, use_regex=False)
    return [splitter.pre_tokenize_str(piece)[0][0] for piece in pieces]


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ([" Well", ",", " it", "'s", ' "', "well", "-", "known", '."'], [" Well,", " it's", ' "well-known."']),
        (["你", "好", "，", "「", "i", "Phone", "」", "。"], ["你", "好，", "「iPhone」。"]),
        ([" $", "43", ",", "000", " ", "a"], [" $43,000", " a"]),
    ],
)
def test_tokens_become_words(pieces, expected):
    assert [word.text for word in group(tokens_of(*pieces))] == expected


@given(st.text("ab 中文é。,😀", min_size=1), st.integers(1, 5))
def test_tokens_may_split_characters(text, size):
    (symbols,) = tokens_of(text)
    found = group([symbols[i : i + size] for i in range(0, len(symbols), size)])
    assert "".join(word.text for word in found).split() == text.split()


def test_a_tone_lands_in_its_mel_band():
    tone = np.sin(2 * np.pi * 1000 * np.arange(16_000) / 16_000).astype(np.float32)
    logs = mel.log_mel(tone, 80)
    assert logs.shape == (80, 3000)
    assert logs[:, 50].argmax() == 26  # 1 kHz is mel 15 of 45.2, and band k is centred on (k + 1) / 81 of that
    assert logs.max() - logs.min() == pytest.approx(2)


@given(st.integers(1, 5), st.integers(1, 7), st.integers(0, 999))
def test_the_warping_path_is_the_cheapest(rows, columns, seed):
    costs = np.random.default_rng(seed).normal(size=(rows, columns))

    def paths(row, column):
        if (row, column) == (0, 0):
            return [(costs[0, 0], [0])]
        before = [(r, c) for r, c in ((row - 1, column), (row - 1, column - 1), (row, column - 1)) if min(r, c) >= 0]
        return [
            min(
                (total + costs[row, column], starts + [column] * (r < row))
                for r, c in before
                for total, starts in paths(r, c)
            )
        ]

    assert timing.best_path(costs).tolist() == paths(rows - 1, columns - 1)[0][1]
