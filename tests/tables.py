"""A small log of a machine's upkeep, whose values can be worked out by hand."""

from rlx.data.log import logged_data

# At gamma 0.5, Q(new, run) = 2 + Q(worn, repair) / 2 and Q(worn, repair) = -0.5 + Q(new, run) / 2.
UPKEEP = """\
episode,step,state,action,reward,next_state,terminated
a,0,new,run,2,worn,false
a,1,worn,repair,-0.5,new,false
a,2,new,run,2,worn,false
a,3,worn,run,-3,worn,true
b,0,new,run,2,worn,false
b,1,worn,repair,-0.5,new,false
"""
UPKEEP_Q = {"new": [-float("inf"), 7 / 3], "worn": [2 / 3, -3]}  # repair, then run


def save(folder, text, name="log.csv"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def data_path(path):
    return f"data.path='{path}'"


def read(path, **settings):
    """The table's own spaces, and its transitions."""
    log = logged_data(str(path), **settings)
    return log.spaces, log.transitions(log.spaces)
