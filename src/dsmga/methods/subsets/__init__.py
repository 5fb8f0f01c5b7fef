"""Choose columns of a table for a model, without fitting the choice to the folds that score it."""
