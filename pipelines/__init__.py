"""Jobs made of models, with no broker."""
