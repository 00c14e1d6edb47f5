"""How talking to a device fails."""

from driftlet.errors import DriftletError

EXPLANATIONS = {
    "format": "it is not a well-formed model; export it again",
    "version": "its firmware reads another model format; flash it again with this version of driftlet",
    "crc": "the model's bytes are damaged; try again",
    "ram": "the model needs more RAM than the firmware gives driftlet; give it more, or train a smaller model",
    "answers": "its arithmetic does not give the model's known answers; flash it again, and check the compiler's flags",
    "sensor": "the model was trained for other channels, another rate, unit or scale; flash it, or retrain",
    "size": "the model is larger than a flash slot; enlarge the slots, or flash the model with the firmware",
    "flash": "writing to its flash failed; check the slots' addresses",
    "state": "that makes no sense in its present state",
    "keyless": "it has no key, so it takes no updates from a network; give it one with `driftlet key`",
    "command": "its firmware does not know the command; flash it again with this version of driftlet",
}


class LinkError(DriftletError):
    """The port failed, or the device does not answer. The next call opens the port again."""


class ResetError(LinkError):
    """The device restarted before it answered, so the command may or may not have run."""


class RefusedError(DriftletError):
    """The device said no, and goes on as it was."""

    def __init__(self, what: str, cause: str, explanation: str | None = None) -> None:
        super().__init__(f"the device refused {what}: {explanation or EXPLANATIONS.get(cause, cause)}")
        self.cause = cause
        """The word on the wire, such as "ram"."""
