"""From blocks to a paper. These rules are the same for every format."""
