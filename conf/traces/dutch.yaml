# True online traces (van Seijen et al. 2016). For tables and linear values.
defaults:
  - accumulating

kind: dutch
