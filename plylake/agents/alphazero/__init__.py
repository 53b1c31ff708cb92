"""Agents that search with a policy and value network, which learns from self-play alone."""
