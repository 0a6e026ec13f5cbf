"""From seeds to labelled failures."""
