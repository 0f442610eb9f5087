import hashlib

import pytest
from helpers import make_page

from kg.lint import checksums

ORIGINAL = b"The hit rate\nwas high.\n"
MODIFIED = b"The hit rate\nwas poor.\n"


def compute_checksum(data):
    return hashlib.sha256(data).hexdigest()


def find_modified_sources(notes):
    return [(finding.path, finding.subject) for finding in notes.get_findings("source-modified")]


def ingest_source(notes, path="../load.txt", data=ORIGINAL):
    notes.wiki.promote(notes.write({path: data}).wiki.ingest(path).name)


def test_review_records_the_checksum_of_a_modified_source(notes):
    ingest_source(notes)
    assert find_modified_sources(notes) == []
    notes.write({"raw/load.txt": MODIFIED})
    assert find_modified_sources(notes) == [("Load.md", "raw/load.txt")]
    assert notes.run("review", "Load").stdout == "Reviewed: Load.md\nUpdated: raw/load.txt.sha256\n"
    assert find_modified_sources(notes) == []
    assert compute_checksum(MODIFIED) in notes.read("Load.md")
    assert notes.read("raw/load.txt.sha256") == f"{compute_checksum(MODIFIED)}  load.txt\n"


def test_source_modified_checks_a_source_without_a_checksum_file(notes):
    ingest_source(notes, "raw/load.txt")
    assert find_modified_sources(notes.write({"raw/load.txt": MODIFIED})) == [
        ("Load.md", "raw/load.txt")
    ]


def test_source_modified_is_not_suppressed_by_updating_the_checksum_file(notes):
    ingest_source(notes)
    notes.write({"raw/load.txt": MODIFIED, "raw/load.txt.sha256": compute_checksum(MODIFIED)})
    assert find_modified_sources(notes) == [("Load.md", "raw/load.txt")]


@pytest.mark.parametrize(("ingested", "checked_out"), [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
def test_source_modified_ignores_line_ending_conversion(notes, ingested, checked_out):
    ingest_source(notes, data=ORIGINAL.replace(b"\n", ingested))
    assert (
        find_modified_sources(notes.write({"raw/load.txt": ORIGINAL.replace(b"\n", checked_out)}))
        == []
    )


def test_source_modified_checks_only_the_ingested_source(notes):
    ingest_source(notes)
    ingest_source(notes, "../other.txt", b"Other text.")
    sources = '["[[raw/other.txt]]", "[[raw/load.txt]]"]'
    notes.write(Load=notes.read("Load.md").replace('"[[raw/load.txt]]"', sources))
    assert find_modified_sources(notes) == []
    assert find_modified_sources(notes.write({"raw/load.txt": MODIFIED})) == [
        ("Load.md", "raw/load.txt")
    ]
    (notes.root / "raw/load.txt").unlink()
    assert find_modified_sources(notes) == []


def test_source_modified_ignores_a_checksum_from_another_tool(notes):
    field = f"sha256: {compute_checksum(ORIGINAL)}"
    notes.write({"raw/a.md": make_page(field, body=ORIGINAL.decode())})
    notes.write(A=make_page("type: source-summary", "source: raw/a.md", field))
    assert find_modified_sources(notes) == []


def test_source_modified_hashes_an_unchanged_source_once(notes, monkeypatch):
    ingest_source(notes)
    monkeypatch.setattr(checksums, "_TIMESTAMP_RESOLUTION_NS", -(10**18))
    assert find_modified_sources(notes) == []
    with monkeypatch.context() as patch:
        patch.setattr(checksums, "_compute_checksums", lambda _: pytest.fail("hashed again"))
        assert find_modified_sources(notes) == []
    assert len(find_modified_sources(notes.write({"raw/load.txt": MODIFIED * 2}))) == 1
