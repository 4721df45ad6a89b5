"""The learner: feedback in, guarded model versions out."""
