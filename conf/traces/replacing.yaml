# Each visit resets the trace to 1. For tables and binary features.
defaults:
  - accumulating

kind: replacing
