"""The relation classifier's network, dataset and training."""
