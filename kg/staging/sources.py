"""Fetching a source from a file or URL, extracting its text, and storing it under `raw/`."""

import base64
import hashlib
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from kg.config import Config
from kg.errors import FileError, RemoteError, UsageError
from kg.pages.discovery import get_skip_reason
from kg.pages.names import is_markdown
from kg.staging.urls import get_userinfo, remove_credentials, remove_userinfo
from kg.utils.files import resolve_write_path, write_atomically
from kg.utils.text_extraction import extract_text

_MAX_SOURCE_BYTES = 200 * 2**20
_EXTENSIONS_BY_CONTENT_TYPE = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
}


class SourceDocument(NamedTuple):
    name: str  # The file name.
    data: bytes
    url: str = ""
    encoding: str = "utf-8-sig"

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class SourceText(NamedTuple):
    title: str | None  # The title that an HTML or PDF document declares.
    text: str  # Markdown.


def fetch_source(source: str) -> SourceDocument:
    """Read `source`, which is a file path or an HTTP(S) URL."""
    display_name = remove_credentials(source) if "://" in source else source
    if re.match(r"https?://", source, re.IGNORECASE):
        document = _download_source(source)
    else:
        try:
            with open(Path(source).expanduser(), "rb") as file:
                document = SourceDocument(Path(source).name, file.read(_MAX_SOURCE_BYTES + 1))
        except OSError as error:
            raise FileError(f"Cannot read {display_name}: {error.strerror}.") from error
    if len(document.data) > _MAX_SOURCE_BYTES:
        raise UsageError(f"{display_name} exceeds the size limit of 200 MB.")
    return document


def _download_source(url: str) -> SourceDocument:
    """Download `url`. The request includes its credentials; the result and errors do not."""
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    public_url = remove_credentials(url)
    try:
        address = quote(remove_userinfo(url), safe="%/:?#[]@!$&'()*+,;=")
        request = Request(address, headers={"User-Agent": "wiki-kg"})
        if userinfo := get_userinfo(url):
            credentials = unquote_to_bytes(userinfo if ":" in userinfo else f"{userinfo}:")
            authorization = f"Basic {base64.b64encode(credentials).decode()}"
            request.add_unredirected_header("Authorization", authorization)
        with urlopen(request, timeout=60) as response:
            data = response.read(_MAX_SOURCE_BYTES + 1)
            headers = response.headers
            if response.length and len(data) <= _MAX_SOURCE_BYTES:
                raise HTTPException("the response was truncated")
    except (OSError, ValueError, HTTPException) as error:
        # The cause can quote the request's URL or a redirect's, so it is filtered and not chained.
        reason = " ".join(map(remove_credentials, re.split(r"[\s']+", str(error))))
        raise RemoteError(f"Cannot fetch {public_url}: {reason}") from None
    parts = urlsplit(public_url)
    extension = _EXTENSIONS_BY_CONTENT_TYPE.get(headers.get_content_type(), "")
    name = unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.netloc
    if not name.lower().endswith(extension):
        name += extension
    return SourceDocument(name, data, public_url, headers.get_content_charset() or "utf-8-sig")


def read_source_text(document: SourceDocument) -> SourceText:
    """Return the title and Markdown text of `document`. Raise UsageError if it has no text."""
    if extracted := extract_text(document.name, document.data):
        title = extracted.title
        text = extracted.text
    else:
        title = None
        try:
            text = document.data.decode(document.encoding).removeprefix("\ufeff")
        except (UnicodeDecodeError, LookupError) as error:
            raise UsageError(f"{document.name} is not HTML, PDF or UTF-8 text.") from error
    if not text.strip() or "\0" in text[:8]:
        raise UsageError(f"{document.name} has no text that kg can read.")
    return SourceText(title, re.sub(r"\r\n?", "\n", text))


def find_stored_source(root: Path, document: SourceDocument) -> str | None:
    """Return the path of the file under raw/ with the same bytes as `document`, or None."""
    for file in sorted((root / "raw").rglob("*")):
        has_same_size = file.is_file() and file.stat().st_size == len(document.data)
        if has_same_size and not file.is_symlink() and file.read_bytes() == document.data:
            return file.relative_to(root).as_posix()
    return None


def store_source(config: Config, document: SourceDocument) -> str:
    """Write `document` under raw/, with a checksum file for `sha256sum -c`. Return its path."""
    path = find_stored_source(config.root, document) or _find_unused_raw_path(config, document)
    file = resolve_write_path(config.root, path)
    checksum_file = resolve_write_path(config.root, f"{path}.sha256")
    if not file.exists():
        write_atomically(checksum_file, [f"{document.sha256}  {file.name}\n"])
        write_atomically(file, document.data)
    return path


def _find_unused_raw_path(config: Config, document: SourceDocument) -> str:
    name = Path(re.sub(r"[^\w.]+", "-", document.name).strip(".-")[-60:].lstrip(".") or "source")
    # If raw/ is not excluded from the pages, a Markdown source would become a page.
    is_page = is_markdown(name.name) and not get_skip_reason(config, f"raw/{name}")
    extension = f"{name.suffix}.txt" if is_page else name.suffix
    paths = [f"raw/{name.stem}{suffix}{extension}" for suffix in ("", f"-{document.sha256[:8]}")]
    return next(
        (path for path in paths if not (config.root / path).exists()),
        f"raw/{document.sha256}{extension}",
    )
