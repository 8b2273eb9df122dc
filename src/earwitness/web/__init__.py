"""The review page, and the server that makes it from an upload."""
