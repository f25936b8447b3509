"""The older way to reach `aiecc` from Python."""
