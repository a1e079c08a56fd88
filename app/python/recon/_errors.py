"""Each error carries the message that the command line would print."""


class Error(Exception):
    """This is the base class of recon's errors."""


class InputError(Error, ValueError):
    """A setting, an array or a file is wrong."""


class ResourceError(Error):
    """There is too little memory or disk, or a write failed."""


class DeviceError(Error):
    """A GPU is missing, or has failed."""


class ResultError(Error):
    """The volume came out empty or not finite, or repeated runs differ."""


class ReconWarning(UserWarning):
    """The command line would print this as a warning."""
