"""One reader for each kind of source. Each gives named columns whose text is not yet typed."""
