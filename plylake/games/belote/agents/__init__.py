"""Belote's agents. Each is a bidder and a card player."""
