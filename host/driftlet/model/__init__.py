"""What a model is: its schema, its folder and its blob."""

from driftlet.model.concept import Concept, Encoder
from driftlet.model.mode import Mode
from driftlet.model.model import Model
from driftlet.model.recipe import Recipe
from driftlet.model.settings import Settings

__all__ = ["Concept", "Encoder", "Mode", "Model", "Recipe", "Settings"]
