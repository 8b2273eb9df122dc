"""Sound events: features, the network's frame scores, and the events in those scores."""
