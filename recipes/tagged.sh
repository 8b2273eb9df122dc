#!/usr/bin/env bash
# Tune recognisers to write tags, on spliced speech, into runs/tagged. Give it the corpus's manifest.
# Run it again after a kill, and it goes on. benchmarks/tagged.py then prints the tables.
set -euo pipefail
corpus=$(realpath "$1")
mkdir -p runs/tagged && cd runs/tagged

# Each of MNV-17's classes that has reliable clips in both splits. The validation speakers have no whistle.
tags=applause,breath,cough,laugh,lip_smack,moan,pant,sigh,sneeze,throat_clear

splice() { [ -f "$1.jsonl" ] || earwitness data splice --out "$1.jsonl" --seconds 8 "${@:2}"; }
corpus_of() {
    splice "$1-train" pool.jsonl --language "$2" --tags $tags,whistle --count "$3"
    splice "$1-val" pool.jsonl --language "$2" --tags $tags --count 80 --split dev
    splice "$1-test" "$corpus" --language "$2" --tags $tags,whistle --count 300 --split dev
}
train() {
    for mode in tags no-tags; do
        if [ ! -f "$1-$mode/config.json" ] || [ -f "$1-$mode/checkpoint.pt" ]; then
            earwitness train asr "$2-train.jsonl" "$2-val.jsonl" --out "$1-$mode" --$mode --epochs 1 "${@:3}"
        fi
    done
}

[ -f pool.jsonl ] || earwitness data split "$corpus" --only train --dev-share 0.1 --test-share 0 --out pool.jsonl
corpus_of en en 4800
corpus_of zh zh-CN 1600
head -1600 en-train.jsonl > few-train.jsonl
cp en-val.jsonl few-val.jsonl

train tiny-en en --base tiny --seconds 8 --learning-rate 1e-3 --validate-every 800
train base-en en --base base --seconds 8 --learning-rate 7e-4 --validate-every 800
train base-zh zh --base base --seconds 8 --learning-rate 7e-4 --validate-every 400
train wav2vec2-en few --base facebook/wav2vec2-base-960h --batch 1 --accumulate 2 --freeze-layers 4 --validate-every 400
