# @package tuned
# A simulator may be slow, and its episodes may never end.
eval_max_steps: 1000
