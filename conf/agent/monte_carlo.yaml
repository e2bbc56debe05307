# @package _global_
# Learn from whole returns; agent.visits is first or every.
defaults:
  - expected_sarsa

agent:
  n_step: episode
  visits: first
