"""The built-in robot: a differential drive with a camera, among boxes and balls."""
