"""Importers: each turns one data set's layout into manifest rows."""
