"""Teach a robot by driving it and saying what you do. It asks when it is unsure."""

from pkgutil import extend_path

# In a checkout this folder would otherwise hide the generated lcil_ros.msg, .srv and .action.
__path__ = extend_path(__path__, __name__)
