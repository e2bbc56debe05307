# Bring the cart to the centre without dropping the pole (Riedmiller 2005).
defaults:
  - inverted_pendulum

name: cartpole_regulator
train_max_steps: ${oc.select:tuned.train_max_steps,100}
