# For fitted agents: any scikit-learn regressor, named by value._target_.
_target_: ???
actions: models
