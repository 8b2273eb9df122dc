"""Where the tests find the checkout, and the corpus beside it."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
