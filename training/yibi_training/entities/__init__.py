"""The entity tagger's model, dataset and training."""
