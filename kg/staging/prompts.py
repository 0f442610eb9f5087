"""Sending documents of any length to a model: in parts, whose replies are then combined."""

import logging
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kg.errors import ModelError
from kg.lint.gate.unbacked_numbers import PARTIAL_INPUT_PREFIX
from kg.utils import llm_client

MAX_REQUEST_CHARACTERS = 24_000
MAX_PART_COUNT = 40
MAX_COMBINE_CALL_COUNT = 10

_PART_TASK = "This is part {number} of {count} of the input. For this part only: {task}"
_COMBINE_TASK = (
    "Each document is the result of the task below for one part of a long input. Combine them "
    "into one result. Keep figures and citations exactly as they are.\n\n{task}"
)


class Prompt(NamedTuple):
    task: str
    documents: Mapping[str, str]  # By name.


class Reply(NamedTuple):
    model: str
    text: str
    notice: str | None = None  # A Markdown line, if the model did not read all of the input.


def request_reply(model: str, prompt: Prompt) -> Reply | None:
    """Return the reply of `model` to `prompt`, or None without a model or if a call fails."""
    if not model:
        return None
    parts = _pack_documents(prompt.documents)
    try:
        if len(parts) == 1:
            return Reply(model, llm_client.request_completion(model, prompt.task, parts[0]))
        replies = [
            llm_client.request_completion(
                model, _PART_TASK.format(number=number, count=len(parts), task=prompt.task), part
            )
            for number, part in enumerate(parts[:MAX_PART_COUNT], 1)
        ]
        text = _combine_replies(model, prompt.task, replies)
    except ModelError as error:
        logging.getLogger("kg").warning("%s", error)
        return None
    if len(parts) <= MAX_PART_COUNT:
        return Reply(model, text)
    read_length = sum(len(chunk) for part in parts[:MAX_PART_COUNT] for chunk in part.values())
    total_length = sum(map(len, prompt.documents.values()))
    notice = (
        f"{PARTIAL_INPUT_PREFIX} the first {read_length:,} of {total_length:,} characters of its "
        f"input: the limit is {MAX_PART_COUNT} parts."
    )
    logging.getLogger("kg").warning("%s", notice.removeprefix("> "))
    return Reply(model, text, notice)


def _combine_replies(model: str, task: str, replies: list[str]) -> str:
    """Merge `replies` in rounds. Those that the call limit leaves unmerged are concatenated."""
    remaining_calls = MAX_COMBINE_CALL_COUNT
    while len(replies) > 1:
        parts = _pack_documents(
            {f"result {number}": text for number, text in enumerate(replies, 1)}
        )
        if len(parts) > min(remaining_calls, len(replies) - 1):
            break
        remaining_calls -= len(parts)
        replies = [
            llm_client.request_completion(model, _COMBINE_TASK.format(task=task), part)
            for part in parts
        ]
    return "\n\n".join(replies)


def _pack_documents(documents: Mapping[str, str]) -> list[dict[str, str]]:
    """Group `documents`, in order, into parts of at most MAX_REQUEST_CHARACTERS."""
    parts: list[dict[str, str]] = [{}]
    for name, text in documents.items():
        for number, chunk in enumerate(_split_text(text), 1):
            if sum(map(len, parts[-1].values())) + len(chunk) > MAX_REQUEST_CHARACTERS:
                parts.append({})
            parts[-1][name if number == 1 else f"{name} (part {number})"] = chunk
    return parts


def _split_text(text: str) -> Iterator[str]:
    """Split `text` at paragraph boundaries, or else between lines, sentences or words."""
    start = 0
    while len(text) - start > MAX_REQUEST_CHARACTERS:
        limit = start + MAX_REQUEST_CHARACTERS
        boundaries = (
            index + len(separator)
            for separator in ("\n\n", "\n", ". ", "。", " ")
            if (index := text.rfind(separator, start + MAX_REQUEST_CHARACTERS // 4, limit)) >= 0
        )
        end = next(boundaries, limit)
        yield text[start:end]
        start = end
    yield text[start:]
