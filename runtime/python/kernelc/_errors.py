"""The package's exceptions."""


class Error(Exception):
    """A call was refused, or a device failed."""

    __module__ = "kernelc"


class Fault(Error):
    """A kernel faulted. The message starts with the position in its source."""

    __module__ = "kernelc"


class SignatureError(Error, TypeError):
    """The arguments do not match a kernel's parameters in number or name."""
