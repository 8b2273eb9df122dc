"""Working on results: converting, finding and editing."""
