"""Which files are pages: dot-files, git's ignore rules, symlinks and empty wikis."""

import os

import pytest
from helpers import commit_all, run_git

import kg
from kg.pages.discovery import get_skip_reason, list_wiki_files


def list_pages(notes):
    """Return the pages, after checking that `get_skip_reason` agrees with the listing."""
    config = notes.wiki.config
    listing = list_wiki_files(config)
    for path in filter(lambda path: path.endswith(".md"), [*listing.pages, *listing.skipped]):
        assert get_skip_reason(config, path) == listing.skipped.get(path, "")
    return listing.pages


def test_list_wiki_files_applies_every_source_of_git_ignore_rules(notes, tmp_path):
    paths = ["A.md", ":(top)B.md", "1-x.md", "d/Local.md", "Global.md", "d/.Draft.md", "p/Kept.md"]
    notes.write(dict.fromkeys([*paths, "p/New.md", "2-kept.md"], ""))
    notes.write({".gitignore": "[z-a]\n[[:digit:]]*.md\n!2-kept.md\np/", "../global": "Global.md"})
    run_git(notes.root, "init", "-q")
    run_git(notes.root, "config", "core.excludesFile", str(tmp_path / "global"))
    run_git(notes.root, "add", "-f", "p/Kept.md")
    notes.write({".git/info/exclude": "Local.md"})
    assert list_pages(notes) == ["2-kept.md", ":(top)B.md", "A.md", "p/Kept.md"]
    assert get_skip_reason(notes.wiki.config, "new/Local.md") == ".git/info/exclude"
    assert get_skip_reason(notes.wiki.config, "new/p/B.md") == ".gitignore"
    assert get_skip_reason(notes.wiki.config, "new/B.md") == ""


def test_query_reflects_changed_git_ignore_rules(notes):
    run_git(notes.write(A="[[B]]", B="").root, "init", "-q")
    query = "SELECT ?page { ?page kg:path ?path }"
    assert len(notes.wiki.query(query)) == 2
    notes.write({".git/info/exclude": "B.md"})
    assert len(notes.wiki.query(query)) == 1


@pytest.mark.parametrize("is_submodule", [False, True])
def test_list_wiki_files_uses_ignore_rules_of_nested_repository(notes, is_submodule):
    notes.write({".gitignore": "Outer.md\nvendor/", "inner/Outer.md": "", "vendor/A.md": ""})
    commit_all(notes.root / "inner")
    commit_all(notes.root / "vendor")
    run_git(notes.root, "init", "-q")
    if is_submodule:
        run_git(notes.root, "add", "inner")
    notes.write({"inner/.git/info/exclude": "B.md", "inner/B.md": "", "inner/d/Outer.md": ""})
    assert list_pages(notes) == ["inner/Outer.md", "inner/d/Outer.md"]


@pytest.mark.parametrize("rules_file", ["../.gitignore", "../.git/info/exclude"])
@pytest.mark.parametrize("pattern", ["notes/", "notes/*", "*"])
def test_list_wiki_files_keeps_pages_of_fully_ignored_wiki(notes, rules_file, pattern):
    run_git(notes.root.parent, "init", "-q")
    notes.write({rules_file: pattern, ".gitignore": "B.md", "d/C.md": ""}, A="", B="")
    assert list_pages(notes) == ["A.md", "d/C.md"]


def test_list_wiki_files_applies_gitignore_allowlist(notes):
    run_git(notes.root.parent, "init", "-q")
    notes.write({".gitignore": "*\n!A.md", "../.gitignore": "other/"}, A="", B="")
    assert list_pages(notes) == ["A.md"]


@pytest.mark.parametrize("marker", [".git/empty", ".git/HEAD", ".git"])
def test_list_wiki_files_skips_outer_rules_in_invalid_repository(notes, marker):
    run_git(notes.root.parent, "init", "-q")
    notes.write({marker: "", "../.gitignore": "A.md", "../.git/info/exclude": "B.md"}, A="", B="")
    assert list_pages(notes) == ["A.md", "B.md"]


def test_list_wiki_files_applies_valid_patterns_without_git(notes, monkeypatch):
    run_git(notes.root, "init", "-q")
    notes.write({".gitignore": "[z-a]\n!\nx\\\nB.md\nd/\n!d/C.md", "d/C.md": ""}, A="", B="")
    monkeypatch.setenv("PATH", "")
    assert list_pages(notes) == ["A.md"]


def test_list_wiki_files_does_not_report_ignored_non_utf8_name(notes):
    notes.write({".gitignore": "d/", os.fsdecode(b"d/caf\xe9.md"): ""}, A="")
    run_git(notes.root, "init", "-q")
    assert list_wiki_files(notes.wiki.config).findings == []


def test_lint_rejects_invalid_exclude_pattern(notes):
    with pytest.raises(kg.ConfigError, match="`exclude`"):
        notes.write({"kg.toml": 'exclude = ["[z-a]"]'}, A="").wiki.lint()


def test_build_reports_only_symlinked_directories_that_hide_pages(notes, tmp_path):
    notes.write({"../other/B.md": "", ".gitignore": "ignored", "kg.toml": 'exclude = ["raw/"]'})
    run_git(notes.write({"d/A.md": ""}).root, "init", "-q")
    for name in ("linked", "ignored", "raw", ".hidden"):
        (notes.root / name).symlink_to(tmp_path / "other")
    (notes.root / "alias").symlink_to("d")
    assert notes.wiki.build(notes.out).skipped == {"linked": "symlinked directory"}
    assert get_skip_reason(notes.wiki.config, "linked/New.md") == "symlinked directory"
    assert "linked is a symlinked directory" in notes.run("lint").stderr


@pytest.mark.parametrize("command", ["lint", "validate", "build --strict"])
def test_check_commands_exit_2_and_name_skipped_files_without_pages(notes, command):
    result = notes.write({"templates/A.md": "", "templates/B.md": ""}).run(*command.split())
    assert result.exit_code == 2
    assert "Skipped (templates): templates/A.md and 1 more." in result.stderr


def test_attachment_rejects_git_ignored_file(notes):
    notes.write({".gitignore": "key.json", "key.json": "", "a.png": ""}, A="[[key.json]] [[a.png]]")
    assert notes.wiki.attachment("a.png") == notes.root / "a.png"
    with pytest.raises(kg.UsageError, match="git-ignored"):
        notes.wiki.attachment("key.json")
