"""Choose candidates for what they teach, where no exact model of the score is to be had."""
