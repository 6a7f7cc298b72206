"""Runs a node as a process, and gives it the time to stop the robot when the process ends."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from lcil_ros.errors import LcilError
from lcil_ros.nodes.processes import PARENT_VARIABLE, is_news


def run_node(build: Callable[[], Any], args: list[str] | None = None) -> None:
    """Spins the node until a signal or an error, then calls its `close`, and exits.

    rclpy's own signal handlers would shut the context down first, and no stop could be sent.
    """
    # No node compiles GPU kernels. Triton would cost 60 MB, and print a page of leaks at the exit.
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
    signals: list[int] = []
    is_loading = False

    def on_signal(received: int, _: Any) -> None:
        signals.append(received)
        # Models take long to load, and until they have there is nothing to stop or to save.
        if is_loading:
            sys.exit()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)
    parent = os.environ.get(PARENT_VARIABLE)
    rclpy.init(args=args, signal_handler_options=SignalHandlerOptions.NO)
    executor = SingleThreadedExecutor()
    try:
        is_loading = True
        # Loading makes millions of objects that stay, which collecting would walk over and over.
        gc.disable()
        node = build()
        gc.freeze()
        gc.enable()
        is_loading = False
        executor.add_node(node)
        try:
            while not signals and parent in (None, str(os.getppid())):
                executor.spin_once(timeout_sec=0.05)
        finally:
            node.close()
        # Lets the results of goals that `close` ended reach their clients.
        for _ in range(10):
            executor.spin_once(timeout_sec=0.005)
        node.destroy_node()
    except (LcilError, OSError) as error:
        if executor.get_nodes() or is_news(str(error)):
            print(f"lcil: {error}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
    finally:
        rclpy.try_shutdown()
        # Frozen objects would never be freed, and native libraries report those as leaks.
        gc.unfreeze()


def declare(node: Any, name: str, default: Any, description: str, **descriptor: Any) -> Any:
    """Declares a parameter, and returns its value."""
    described = ParameterDescriptor(description=description, **descriptor)
    return node.declare_parameter(name, default, described).value


def steady_clock() -> Any:
    """For timers that must go on when simulated time does not."""
    return Clock(clock_type=ClockType.STEADY_TIME)


def seconds(node: Any) -> float:
    """The node's time, which is the simulator's under use_sim_time."""
    return float(node.get_clock().now().nanoseconds * 1e-9)
