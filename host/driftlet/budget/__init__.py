"""What a model costs on a board, and whether it fits. docs/budget.md explains each figure."""
