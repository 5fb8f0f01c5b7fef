"""Tables with a row for each trial: written for experiments by hand, and read back as people save them."""
