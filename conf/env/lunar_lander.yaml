# Land between the flags (LunarLander-v3; needs the box2d extra).
defaults:
  - gym

id: LunarLander-v3
