"""The clustering algorithms, one to a module, and the predictors that they fit."""
