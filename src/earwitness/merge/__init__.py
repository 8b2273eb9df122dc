"""Words and events, merged into one text and one result."""
