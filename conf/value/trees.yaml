# For fitted agents: scikit-learn's extra trees. Add more of its arguments with a plus.
_target_: rlx.fitting.estimator.extra_trees
actions: ${oc.select:tuned.trees.actions,models}
pool: ${oc.select:tuned.trees.pool,1}
n_estimators: ${oc.select:tuned.trees.n_estimators,30}
min_samples_leaf: ${oc.select:tuned.trees.min_samples_leaf,1}
