"""The door: the one way in which a fix is reproduced, on a laptop and on a runner."""
