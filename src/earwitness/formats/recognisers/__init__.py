"""The JSON of speech recognisers: a schema and a reader for each."""
