"""`aiecc` as a Python package, which it was until 2026."""
