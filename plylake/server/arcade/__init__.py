"""What the web app does: games against agents and between them, and analysis."""
