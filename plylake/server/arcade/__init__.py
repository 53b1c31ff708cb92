"""What the web app does: games against agents and between them, analysis, and the list of games."""
