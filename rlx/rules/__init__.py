"""Target rules, losses, exploration and schedules."""
