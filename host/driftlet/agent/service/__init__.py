"""The agent as a service: the one loop for each device, kept in the store, for months."""

from driftlet.agent.service.alerts import Channel, Command, Webhook
from driftlet.agent.service.keeper import Keeper
from driftlet.agent.service.options import Options
from driftlet.agent.service.service import Service

__all__ = ["Channel", "Command", "Keeper", "Options", "Service", "Webhook"]
