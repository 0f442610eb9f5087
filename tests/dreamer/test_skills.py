import pytest

from kg.dreamer.skills import Skill, load_skills


@pytest.mark.parametrize(
    ("header", "name", "description", "line"),
    [
        ("name: bench\ndescription: Runs fio.", "bench", "Runs fio.", 3),
        ("name: 007\ndescription: Use when: x", "007", "Use when: x", 3),
        ("name: 007\nDescription: Runs fio.", "007", "Runs fio.", 3),
        ("description: Runs\n  fio.", "fio", "Runs fio.", 2),
        ("content: x\n1: y\ndescription: Runs fio.", "fio", "Runs fio.", 4),
        ("updated: 2026-13-45\ndescription: Runs fio.", "fio", "Runs fio.", 3),
        ("enabled: !!bool x\ndescription: Runs fio.", "fio", "Runs fio.", 3),
    ],
)
def test_load_skills_reads_description_and_line(notes, header, name, description, line):
    path = "skills/fio/SKILL.md"
    notes.write({"kg.toml": 'skills = "skills"', path: f"---\n{header}\n---\nBody"})
    assert list(load_skills(notes.wiki.config)) == [Skill(name, description, path, line)]


@pytest.mark.parametrize(
    "text", ["Body", "---\nname: fio\n---\nBody", "---\n- [x\n y: {\n---\nBody"]
)
def test_load_skills_uses_body_without_description(notes, text):
    notes.write({"kg.toml": 'skills = "skills"', "skills/fio/SKILL.md": text})
    [skill] = load_skills(notes.wiki.config)
    assert (skill.name, skill.description.endswith("Body")) == ("fio", True)
