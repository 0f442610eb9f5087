"""Text extraction from PDF and HTML documents."""

import io
import warnings
from typing import NamedTuple

from kg.errors import UsageError

_MISSING_EXTRA = "{} needs wiki-kg[ingest]. In a clone: pip install '.[ingest]'"


class ExtractedText(NamedTuple):
    title: str  # Empty if the document states none.
    text: str


def extract_text(name: str, data: bytes) -> ExtractedText | None:
    """Return the title and Markdown text of a PDF or HTML file, or None for any other format."""
    if data.startswith(b"%PDF-"):
        return _extract_pdf(name, data)
    if name.lower().endswith((".html", ".htm", ".xhtml")):
        return _extract_html(data)
    return None


def _extract_pdf(name: str, data: bytes) -> ExtractedText:
    try:
        import pypdf
    except ImportError as error:
        raise UsageError(_MISSING_EXTRA.format("PDF")) from error
    try:
        document = pypdf.PdfReader(io.BytesIO(data))
        text = "\n\n".join(page.extract_text() for page in document.pages)
        return ExtractedText(str((document.metadata and document.metadata.title) or ""), text)
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError, ValueError, KeyError) as error:
        raise UsageError(f"Cannot read {name} as a PDF: {error}") from error


def _extract_html(data: bytes) -> ExtractedText:
    try:
        # The import warns about proxy support, which extraction does not use.
        with warnings.catch_warnings(action="ignore"):
            import trafilatura
    except ImportError as error:
        raise UsageError(_MISSING_EXTRA.format("HTML")) from error
    text = trafilatura.extract(data, output_format="markdown", include_comments=False)
    return ExtractedText(trafilatura.extract_metadata(data).title or "", text or "")
