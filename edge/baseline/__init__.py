"""What the device learns about a site: baselines, ScoreODS, the head and the guard."""
