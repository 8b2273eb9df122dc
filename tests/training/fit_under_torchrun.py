"""For torchrun to start, with a manifest and a folder: each process saves the head that it ends with."""

import sys
from pathlib import Path

import torch
from torch import distributed

from earwitness.corpus.manifest import read_manifest
from earwitness.corpus.mixing.bank import Bank, output_names
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.training.detector.config import Config, NetworkConfig
from earwitness.training.detector.loop import fit
from earwitness.training.detector.network import Network

manifest, folder = map(Path, sys.argv[1:])
distributed.init_process_group("gloo")
rows = [row for row in read_manifest(manifest) if row.split == "train"]
bank = Bank(rows, output_names(rows), folder / "cache")
small = NetworkConfig(width=8, hidden=32, bands=32, start_from="")
config = Config(steps=3, batch=4, frames=48, final_frames=48, network=small)
torch.manual_seed(distributed.get_rank())
network = Network(small, len(bank.column))
fit(network, list(bank.column), config, Mixer(bank), folder / "checkpoint.pt")
torch.save(network.head.weight, folder / f"{distributed.get_rank()}.pt")
distributed.destroy_process_group()
