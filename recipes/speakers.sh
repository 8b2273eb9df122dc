#!/usr/bin/env bash
# Train the embedded speaker model into runs/speakers. Run it from the repository's root, with the corpus's manifest.
# Run it again after a kill, and it goes on.
set -euo pipefail
corpus=$1
source recipes/clone.sh

clone cmusphinx/an4 b567d132f4
clone jimbozhang/speechocean762 613968e3b0
clone thegtagamer/PICO-tinyML-benchmark c66f6b0d78
clone zhangrui0712/Voice-Age c13f844098

[ -f runs/speakers.jsonl ] || python recipes/speaker_data.py "$corpus" recipes/clones runs/speakers.jsonl
earwitness train speakers runs/speakers.jsonl --licence CC-BY-NC-SA-4.0 --out runs/speakers
