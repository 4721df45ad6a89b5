"""From posts to output records."""
