# Replacing for tables and binary features, otherwise accumulating.
defaults:
  - accumulating

kind: auto
