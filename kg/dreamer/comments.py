"""Model-generated comments on the top insights."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from kg.dreamer.insight import Insight
from kg.errors import ModelError
from kg.pages.names import get_stem, strip_extension
from kg.pages.reader import read_text_or_empty
from kg.utils import llm_client
from kg.utils.normalization import normalize_name

_MAX_COMMENTED_INSIGHTS = 3
_MAX_PROMPT_PAGES = 4
_OPENING_CHARACTERS = 1200
_MAX_COMMENT_SENTENCES = 3
_MAX_SENTENCE_CHARACTERS = 400
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])(?<!\.\w\.)\s+|(?<=[。！？])")
_PAGE_REFERENCE = re.compile(
    r"\[\[([^\]|#]*)|\]\(([^)#]*)|([\w/-]+\.md|\b[A-Z]\w*(?:-[A-Z]\w*)+)\b"
)


def add_model_comments(
    root: Path, pages: list[str], insights: list[Insight], model: str
) -> list[Insight]:
    """Return `insights` with comments by `model` on the first few. A failed call is only logged."""
    known_names = {
        normalize_name(to_name(path)) for path in pages for to_name in (get_stem, strip_extension)
    }
    result = list(insights)
    for index, insight in enumerate(insights[:_MAX_COMMENTED_INSIGHTS]):
        paths = list(
            dict.fromkeys([*(evidence.path for evidence in insight.evidence), *insight.pages])
        )
        prompt_paths = [path for path in paths if path in insight.pages][:_MAX_PROMPT_PAGES]
        documents = {
            get_stem(path): read_text_or_empty(root, path)[:_OPENING_CHARACTERS]
            for path in prompt_paths
        }
        task = (
            "In at most three sentences, say what the author should do about the finding. "
            "In every sentence, name a page as [[Its-Name]]."
        )
        try:
            reply = llm_client.request_completion(
                model, task, documents | {"(the finding)": insight.summary}
            )
        except ModelError as error:
            logging.getLogger("kg").warning("%s", error)
        else:
            sentences = list(dict.fromkeys(_filter_grounded_sentences(reply, insight, known_names)))
            result[index] = insight._replace(comment=" ".join(sentences[:_MAX_COMMENT_SENTENCES]))
    return result


def _filter_grounded_sentences(
    reply: str, insight: Insight, known_names: set[str]
) -> Iterator[str]:
    """Yield the sentences of `reply` that refer to a page, and only to those in `known_names`."""
    stem_pattern = "|".join(
        re.escape(get_stem(path)) for path in insight.pages if len(get_stem(path)) > 2
    )
    for sentence in _SENTENCE_END.split(reply):
        referenced_names = {
            normalize_name(strip_extension("".join(groups).strip()))
            for groups in _PAGE_REFERENCE.findall(sentence)
        }
        has_reference = referenced_names or (
            stem_pattern and re.search(rf"(?<![\w-])(?:{stem_pattern})(?![\w-])", sentence)
        )
        if has_reference and referenced_names <= known_names:
            yield re.sub(r"\[\[|\]\]|^[\s*#>-]+", "", sentence).strip()[:_MAX_SENTENCE_CHARACTERS]
