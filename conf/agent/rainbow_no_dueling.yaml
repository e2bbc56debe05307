# @package _global_
# rainbow without dueling streams.
defaults:
  - rainbow

value:
  dueling: false
