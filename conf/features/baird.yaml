# The eight features of Baird's counterexample, for env=baird.
defaults:
  - lookup

rows:
  - [2, 0, 0, 0, 0, 0, 0, 1]
  - [0, 2, 0, 0, 0, 0, 0, 1]
  - [0, 0, 2, 0, 0, 0, 0, 1]
  - [0, 0, 0, 2, 0, 0, 0, 1]
  - [0, 0, 0, 0, 2, 0, 0, 1]
  - [0, 0, 0, 0, 0, 2, 0, 1]
  - [0, 0, 0, 0, 0, 0, 1, 2]
