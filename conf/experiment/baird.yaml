# @package _global_
# Off-policy semi-gradient TD(0) diverges (Sutton & Barto, figure 11.2).
defaults:
  - override /env: baird
  - override /value: linear
  - override /features: baird
  - override /agent: td_lambda

seeds: 100
agent:
  gamma: 0.99
  policy: [0, 1]
  behaviour: [0.857142857142857, 0.142857142857143]
value:
  initial: [1, 1, 1, 1, 1, 1, 10, 1]
traces: {lam: 0.0}
optimizer: {lr: 0.01}
trainer: {steps: 1000}
