"""The one exception that gclviz raises on purpose."""


class GclvizError(ValueError):
    """Something that the user can put right. The message says what, and is shown as it stands."""
