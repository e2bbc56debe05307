# @package tuned
# Nothing is known of the size of these rewards.
reward_scale: auto
