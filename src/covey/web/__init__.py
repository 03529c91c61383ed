"""`covey serve`: a local web page that runs `cluster` and `track`. It needs the `web` extra."""

from covey.errors import import_extra

import_extra("fastapi", "web", "covey serve")
