# The approximator that suits the agent and the env.
defaults:
  - mlp
