"""The fast reader: a linear model over SW-weighted, MR-selected terms."""
