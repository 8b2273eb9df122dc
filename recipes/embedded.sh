#!/usr/bin/env bash
# Train the embedded models into runs/embedded and runs/fast. Run it from the repository's root, with the corpus's manifest.
# Run it again after a kill, and it goes on.
set -euo pipefail
corpus=$1
export OMP_NUM_THREADS=1

clone() {
    [ -d "recipes/clones/$1" ] || git clone --quiet "https://github.com/$1" "recipes/clones/$1"
    git -C "recipes/clones/$1" checkout --quiet "$2"
}
train() { torchrun --nproc-per-node 2 -m earwitness train "$@"; }

clone amu-cai/nEMO 66de9999a8
clone cxong/cdogs-sdl bb7e16ce76
clone fredbuhl/EmoGator 51eeca515a
clone Gnefil/Stendhal-Game a14c432708
clone OreCruncher/DynamicSurroundingsFabric 0d352c7e57
clone Picovoice/wake-word-benchmark 84919190fb
clone Sakshee5/alphanumeric-audio-dataset 6c9a38ed7e
clone thorstenMueller/Thorsten-Voice c55dfd986f
clone Tonejs/audio efd8296360

train "$corpus" --config recipes/first.toml --out runs/first

if [ ! -f runs/emogator.jsonl ]; then
    rm -rf runs/prompts && mkdir runs/prompts
    cp recipes/clones/fredbuhl/EmoGator/data/mp3/*-{02,09,11,14,15,19,22,24,27}-?.mp3 runs/prompts
    earwitness data import emogator runs/prompts --dev-share 0 --out runs/prompts/manifest.jsonl
    earwitness data label runs/prompts/manifest.jsonl --model runs/first --out runs/emogator.jsonl
fi

train "$corpus" recipes/more-audio.jsonl runs/emogator.jsonl --config recipes/embedded.toml --out runs/embedded
earwitness train namer "$corpus" recipes/more-audio.jsonl runs/emogator.jsonl --model runs/embedded --out runs/embedded

[ -f runs/relabelled.jsonl ] || earwitness data label runs/prompts/manifest.jsonl --model runs/embedded --out runs/relabelled.jsonl
sed 's#"embedded"#"runs/embedded"#' recipes/fast.toml > runs/fast.toml
train "$corpus" recipes/more-audio.jsonl runs/relabelled.jsonl --config runs/fast.toml --out runs/fast
