"""From Hydra overrides to built parts and finished runs."""
