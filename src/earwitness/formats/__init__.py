"""Other tools' files, read into our records and written from them."""
