"""StarCraft II, which has no rules here and is known from its logs."""
