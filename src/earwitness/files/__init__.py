"""Users' files: finding, reading and writing them safely."""
