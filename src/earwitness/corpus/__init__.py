"""Labelled audio: manifests, importers, mixtures and tagged speech."""
