"""Removing credentials from a URL before it is stored or shown."""

import re
from urllib.parse import unquote

from kg.utils.normalization import to_snake_case

# The second alternative is a password with an unescaped delimiter, which is not a valid port.
_USERINFO = re.compile(r"\A(\s*[\w+.-]+://)(?:([^/?#]*)@|([^/?#:\[]*:(?!\d*(?:[/?#]|\Z)).*?)@)")
_CREDENTIAL_NAMES = {"code", "sas", "tk", "hm", "hash", "policy", "pw", "pat"}
_CREDENTIAL_WORD = re.compile(
    r"[a-z]*(?:token|secret|password|passwd|passcode|passphrase|signature|credentials?|sessid)"
    r"|(?:api|app|access|auth|secret|private|license|resource|subscription|rl)?key(?:id)?"
    r"|[a-z]*session(?:id|key)?|awsaccesskeyid|o?auth(?:orization|entication|code)?"
    r"|sig|sign|sid|sess|pwd|pass|jwt|bearer|ticket|hmac|otp|assertion|cookie|saml|amz|goog"
)
_TOKEN_VALUE = re.compile(r"eyJ[\w-]+\.[\w-]+\.|(?:gh[pousr]_|github_pat_|glpat-|xox\w-)[\w-]{16}")
_SEMICOLON_PARAMETER = re.compile(r";([^=;&/?#]+)=[^;&?#]*")


def get_userinfo(url: str) -> str | None:
    """Return the `user:password` part of `url`, still percent-encoded."""
    match = _USERINFO.match(url)
    return match[2] or match[3] if match else None


def remove_userinfo(url: str) -> str:
    """Return `url` without its `user:password@` part."""
    return _USERINFO.sub(r"\1", url)


def remove_credentials(url: str) -> str:
    """Return `url` without userinfo and without the parameters that can authenticate a request."""
    url = _SEMICOLON_PARAMETER.sub(
        lambda match: "" if _is_credential_name(match[1]) else match[0], remove_userinfo(url)
    )
    address, _, fragment = url.partition("#")
    # A fragment is an anchor, a parameter list, or a route with its own query.
    fragment = _filter_query(fragment) if "?" in fragment else fragment
    return _append_component(_filter_query(address), "#", _filter_parameters(fragment))


def _append_component(prefix: str, separator: str, suffix: str) -> str:
    return f"{prefix}{separator}{suffix}" if suffix else prefix


def _filter_query(address: str) -> str:
    path, _, query = address.partition("?")
    return _append_component(path, "?", _filter_parameters(query))


def _filter_parameters(parameters: str) -> str:
    return "&".join(item for item in parameters.split("&") if not _is_credential(item))


def _is_credential(parameter: str) -> bool:
    name, separator, value = parameter.partition("=")
    if not separator:
        return bool(_TOKEN_VALUE.match(name))
    if _is_credential_name(name.rpartition("?")[2]) or _TOKEN_VALUE.match(value):
        return True
    nested_url = unquote(value)  # As in `next=/download%3Ftoken%3D...`.
    nested_names = re.findall(r"[?&#;]([^=?&#;]+)=", nested_url)
    return bool(get_userinfo(nested_url)) or any(map(_is_credential_name, nested_names))


def _is_credential_name(name: str) -> bool:
    name = unquote(name)
    words = re.findall(r"[a-z]+", f"{to_snake_case(name)} {name.lower()}")
    return name.lower() in _CREDENTIAL_NAMES or any(map(_CREDENTIAL_WORD.fullmatch, words))
