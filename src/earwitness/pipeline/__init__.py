"""The main job, assembled once: from recordings to results."""
