"""Downloading the published vocabulary, for `--refresh-spec`."""

import os
from http.client import HTTPException
from urllib.request import urlopen

from kg.errors import FileError
from kg.rdf.documents import RdfDocument, parse_document

_DEFAULT_BASE_URL = "https://la3d.github.io/llm-wiki-colab"
_TIMEOUT_SECONDS = 30


def download_spec_file(name: str) -> RdfDocument:
    """Download and parse the published file `name`. Raise FileError on failure."""
    url = f"{(os.environ.get('SPEC_BASE_URL') or _DEFAULT_BASE_URL).rstrip('/')}/{name}"
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            source = response.read().decode("utf-8-sig")
    except (OSError, ValueError, HTTPException) as error:
        raise FileError(f"Cannot download {url}: {getattr(error, 'reason', error)}.") from error
    return parse_document(url, source, FileError)
