import base64

import pytest

from kg.staging.sources import SourceDocument
from kg.staging.urls import remove_credentials


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://ada:SECRET@example.org/a", "https://example.org/a"),
        ("https://ada:SE/CRET@example.org/a", "https://example.org/a"),
        ("/a?id=7&access_token=SECRET&page=2", "/a?id=7&page=2"),
        ("/a?apiKey=SECRET&KEY=SECRET&api%5Fkey=SECRET&sig=SECRET&PHPSESSID=SECRET", "/a"),
        ("/a?X-Amz-Credential=SECRET&X-Amz-Date=1&AWSAccessKeyId=SECRET&v=1", "/a?v=1"),
        ("/a;jsessionid=SECRET?id=7;password=SECRET", "/a?id=7"),
        ("/a#id_token=SECRET&page=2", "/a#page=2"),
        ("/a#/view?auth=SECRET&id=7", "/a#/view?id=7"),
        ("/a?next=%2Fb%3Ftoken%3DSECRET&id=7", "/a?id=7"),
    ],
)
def test_remove_credentials_strips_userinfo_and_secret_parameters(url, expected):
    assert remove_credentials(url) == expected


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org:8080/@ada/token?author=ada@example.org&keyword=a%20b#auth",
        "https://example.org/a?country_code=de&design=1&monkey=2#page=3",
    ],
)
def test_remove_credentials_keeps_other_url_components(url):
    assert remove_credentials(url) == url


@pytest.mark.parametrize("reply", ["Two tides a day.", 403])
def test_ingest_sends_credentials_but_does_not_store_or_print_them(notes, model, reply):
    model.replies.append(reply)
    result = notes.run("ingest", model.url.replace("//", "//ada:SECRET@") + "/?id=7&token=SECRET")
    (request,) = model.requests
    assert request.path == "/?id=7&token=SECRET"
    assert request.key == f"Basic {base64.b64encode(b'ada:SECRET').decode()}"
    output = f"{result.stdout}{result.stderr}{notes.read_files()}"
    assert ("SECRET" in output, f"{model.url}/?id=7" in output) == (False, True)


def test_ingest_removes_credentials_from_the_url_of_a_document(notes):
    item = notes.wiki.ingest(
        SourceDocument("a.txt", b"Text.", "https://example.org/?id=7&key=SECRET")
    )
    assert 'url: "https://example.org/?id=7"\n' in notes.read(item.path)
