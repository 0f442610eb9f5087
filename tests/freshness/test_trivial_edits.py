import pytest
from helpers import commit_all, make_page

BODY = "Clay, [[Lime]] and [[Sand]].\n## Related risks\nOur outer walls crack as the soil dries."


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        ("Clay", "[[Clay]]", False),
        ("Clay", "[Clay](Clay.md)", False),
        ("[[Sand]]", "Sand", False),
        ("confidence: high", "confidence: low\nsource_count: 3", False),
        ("[[Lime]]", "[[Quicklime]]", False),
        ("[[Lime]]", "[[Clay]]", True),
        ("Clay", "[[Sand]]", True),
        ("Clay", "Clay, [[Clay]]", True),
        ("crack", "lean", True),
    ],
)
def test_outdated_ignores_new_link_markup_and_ratings(notes, old, new, is_change):
    base = make_page("confidence: high", body=BODY)
    commit_all(notes.write(Base=base, Plan=make_page("requires: Base"), Clay="c", Sand="s").root)
    notes.write(Base=base.replace(old, new), Quicklime="q")
    assert notes.get_locations("outdated") == (["Plan.md:2"] if is_change else [])
