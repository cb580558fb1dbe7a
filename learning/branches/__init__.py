"""Branch weights (paper 004): labels, the choice of features, training, and how good the predictions are."""
