"""The result of a query, as the API returns it."""

from kg.query.result_set import ResultSet


class Result(ResultSet):
    """A sequence of rows, each a dict by column. Pages are paths, and literals Python values."""

    def format(self, form: str = "table") -> str:
        """Format the rows as `form`: table, json, csv, md, sparql-json, turtle, mermaid or dot."""
        from kg.query.formatters import format_result

        return format_result(self, form)
