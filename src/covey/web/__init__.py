"""`covey serve`: the same work in a browser, for someone who never opens a terminal."""
