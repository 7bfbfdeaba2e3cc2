"""What a model is: trees, conditions, prediction and the JSON file."""
