"""From labelled features to an int8 concept."""
