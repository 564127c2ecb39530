"""Baselines for the relation classifier. Each classifies the same candidate pairs, one at a time."""
