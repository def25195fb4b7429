"""Short pure-Python models: to read, to race against, and as the tests' oracles.

They follow the textbook equations and share no logic with the engines.
"""
