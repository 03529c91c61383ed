"""A model as one SQL query.

The parts are written in PostgreSQL's dialect, and SQLGlot translates the whole.
"""

from covey.model.sql.dialects import DIALECTS
from covey.model.sql.query import model_query

__all__ = ["DIALECTS", "model_query"]
