"""Which hypothesis is about which reference's recording."""

from collections.abc import Collection

from earwitness.errors import FormatError
from earwitness.files.pairing import NameIndex


def pair_by_name(references: Collection[str], hypotheses: Collection[str]) -> dict[str, str]:
    """For each reference's path that has one, the hypothesis's.

    Two paths are one file if each ends more like the other than any other path does.
    """
    reference_index = NameIndex(references)
    hypothesis_index = NameIndex(hypotheses)
    pairs = {}
    for hypothesis in hypotheses:
        mutual = [name for name in reference_index.closest(hypothesis) if hypothesis in hypothesis_index.closest(name)]
        if len(mutual) > 1:
            raise FormatError(f"{hypothesis} could be {mutual[0]} or {mutual[1]}")
        if mutual and hypothesis_index.only(mutual[0]):
            pairs[mutual[0]] = hypothesis
    return pairs
