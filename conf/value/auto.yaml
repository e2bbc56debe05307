# The approximator that suits the agent and the env; linear when you choose features.
defaults:
  - mlp

_target_: rlx.values.choices.auto
prefer: ${oc.select:tuned.prefer,[mlp]}
feature_maker: ${features._target_}
pad: true  # for images, as in cnn_2015
