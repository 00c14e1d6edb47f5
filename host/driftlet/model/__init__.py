"""What a model is: its schema, its folder and its blob."""
