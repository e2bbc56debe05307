# A Linear/ReLU network: fused on the CPU with the common optimizers, otherwise in torch.
_target_: rlx.values.mlp.mlp
hidden: ${oc.select:tuned.mlp.hidden,[64,64]}
dueling: false
noisy: false
noise: 0.5
scaling: ${oc.select:tuned.mlp.scaling,running}
backend: auto
initial: 0.0
actions: ${oc.select:tuned.actions,outputs}
