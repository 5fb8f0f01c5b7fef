"""Fit scores that are already paid for, to predict others and to say how much each variable and pair matters."""
