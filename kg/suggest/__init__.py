"""Prediction of missing links and near-duplicate pages."""
