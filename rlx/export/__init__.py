"""Writing a policy as an ONNX model, which needs the onnx extra."""
