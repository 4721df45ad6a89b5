"""The board: places, matching, spikes and scale."""
