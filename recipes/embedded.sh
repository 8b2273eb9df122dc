#!/usr/bin/env bash
# Train the embedded models into runs/embedded and runs/fast. Run it from the repository's root, with the corpus's manifest.
# It needs the train extra, and `pip install ai-edge-litert` for YAMNet.
# Run it again after a kill, and it goes on.
set -euo pipefail
corpus=$1
export OMP_NUM_THREADS=1

source recipes/clone.sh
train() { torchrun --nproc-per-node 2 -m earwitness train "$@"; }

clone amu-cai/nEMO 66de9999a8
clone ctaguchi/killkan 55ddc674
clone cxong/cdogs-sdl bb7e16ce76
clone fcbond/hkcancor d5a45de
clone fredbuhl/EmoGator 51eeca515a
clone Gnefil/Stendhal-Game a14c432708
clone gweltou/roadennou 00821ef
clone OreCruncher/DynamicSurroundingsFabric 0d352c7e57
clone Picovoice/wake-word-benchmark 84919190fb
clone Sakshee5/alphanumeric-audio-dataset 6c9a38ed7e
clone tensorflow/tflite-support dd3362ea
clone thorstenMueller/Thorsten-Voice c55dfd986f
clone Tonejs/audio efd8296360

train "$corpus" --config recipes/first.toml --out runs/first

[ -f runs/manifest.jsonl ] || python recipes/prepare.py "$corpus" runs/first runs/manifest.jsonl

train runs/manifest.jsonl --config recipes/embedded.toml --out runs/embedded
earwitness train namer runs/manifest.jsonl --model runs/embedded --out runs/embedded
train runs/manifest.jsonl --config recipes/fast.toml --out runs/fast
