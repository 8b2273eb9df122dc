"""Marks that make a field or a parameter an option of the command line, with its help and limits."""


class Option:
    def __init__(self, *names: str, min: float | None = None, max: float | None = None, **settings: str) -> None:
        self.names, self.limits, self.settings = names, (min, max), settings


class Argument(Option):
    pass
