"""How an exported network is run."""

from typing import Any

import onnxruntime


def onnx_session(graph: str | bytes, threads: int = 1) -> Any:
    """`graph` is a file's name, or its content."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # A thread that spins for more work would take a core from the robot.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
