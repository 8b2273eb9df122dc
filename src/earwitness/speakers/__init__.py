"""Who spoke when: voice embeddings, their clustering, and speakers for words and sounds."""
