"""SBX's DQN. A first, short run compiles its functions, and is not timed."""

import json
import sys

from sb3_dqn import learn, make
from sbx import DQN

settings = json.loads(sys.argv[1])
model = make(DQN, settings)
learn(model, settings["warm_up"] + 50)
print(json.dumps(learn(model, settings["steps"])))
