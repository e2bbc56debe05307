"""Play the exported policy on raw observations, with onnxruntime and without rlx."""

import onnxruntime
import sensors

session, env, returns = onnxruntime.InferenceSession("policy.onnx"), sensors.make(), []
for episode in range(20):
    (obs, _), total, over = env.reset(seed=episode), 0.0, False
    while not over:
        [action] = session.run(["action"], {"obs": obs[None]})[0]
        obs, reward, terminated, truncated, _ = env.step(action)
        total, over = total + reward, terminated or truncated
    returns.append(total)
print("Mean return:", sum(returns) / len(returns))
