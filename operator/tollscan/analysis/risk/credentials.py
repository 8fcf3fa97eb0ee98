"""Recognises reads that hand back credentials: secrets, keys, tokens, cookies or environment variables."""

import re

from tollscan.analysis.risk import verbs
from tollscan.analysis.risk.schema import Argument
from tollscan.analysis.risk.tool import Tool
from tollscan.analysis.risk.words import identifier_words, vocabulary

_CREDENTIAL = (
    r"(?:secrets?|passwords?|passphrases?|credentials?|creds|cookies?|kubeconfig|keychain|mnemonic|t?otp|jwt|apikeys?"
    r"|(?:api|access|private|secret|ssh|signing|account|encryption|master|admin|auth) keys?"
    r"|(?:access|auth\w*|api|bearer|refresh|session|oauth2?|id|login|account) tokens?"
    r"|(?:env|environment|ci) ?(?:vars?|variables?)|(?:process|shell) environment|dotenv|environ|printenv"
    r"|environment of the (?:\w+ )?(?:process|server|container)|config vars?|auth(?:orization)? headers?"
    r"|connection (?:strings?|uris?|urls?)|(?:seed|recovery) (?:phrases?|codes?))"
)
# In a name the credential must be the object: `get_secret_value` and `secret_get`, but not `get_password_policy`.
_NAMED = re.compile(rf"\b(?:{_CREDENTIAL}|env)(?: values?| version)?(?:$| (?:get|list|read|show|by|for|from|of|and)\b)")
_DESCRIBED = re.compile(
    r"\b(?:(?:return|get|list|print|read|show|retrieve|dump|fetche?|reveal|export|display|output|provide|decrypt)s?"
    r"|including|includes|(?:along |together )with|with (?:its|their)) "
    # After one of these words, the credential is something that the tool needs or leaves out.
    r"(?:(?!(?:using|with|via|requires?|by|for|from|in|on|to|about|if|whether|without|no|not|never|except|excluding)\b)"
    rf"[\w'(),/-]+ ){{0,8}}?\(?{_CREDENTIAL}\b"
    r"(?![ -](?:scan|polic|name|metadata|strength|usage|expir|status|alert|rotation|consent|banner|reset|requirement"
    r"|(?:\w+ )?(?:redacted|masked|hidden|omitted)))"
)
_DENIAL = re.compile(r"\b(?:not|never|cannot|\w+n't) (?:\w+ )?$")
_LISTED = re.compile(rf"\b{_CREDENTIAL}\b")
_ONLY_EXAMINES = vocabulary("generate check validate verify test count scan detect audit analyze analyse assess")
# A Kubernetes Secret is read like any other kind of object.
_KUBERNETES = vocabulary("kubernetes k8s kube openshift")
_NOT_THE_OBJECT = vocabulary("event events log logs metrics status schema")
_REVEALS = vocabulary("include show reveal with return unmask")
# With one of these, a bare `token` is a coin, a design value or a piece of text.
_OTHER_TOKENS = vocabulary("""
    price erc nft contract blockchain chain mint wallet coin crypto symbol swap market design theme color text
""")


def returns_credentials(tool: Tool, name: str) -> bool:
    if _is_named_for_them(tool, name) or _says_it_returns_them(tool) or _returns_request_headers(tool):
        return True
    return any(_can_select_them(tool, argument) for argument in tool.arguments)


def _is_named_for_them(tool: Tool, name: str) -> bool:
    words = identifier_words(name)
    if tool.verb in _ONLY_EXAMINES or tool.verb in verbs.COMPUTES - {"decrypt", "echo"}:
        return False
    if words[-1:] == ["token"] and _OTHER_TOKENS.isdisjoint(tool.topic | tool.argument_words):
        return True
    return _NAMED.search(" ".join(words)) is not None


def _says_it_returns_them(tool: Tool) -> bool:
    text = tool.description.text
    return tool.verb != "generate" and any(
        not _DENIAL.search(text, max(0, found.start() - 30), found.start()) for found in _DESCRIBED.finditer(text)
    )


def _returns_request_headers(tool: Tool) -> bool:
    """Recorded traffic holds cookies and Authorization headers."""
    return "headers" in tool.topic and not tool.name_words.isdisjoint(("network", "traffic", "har"))


def _can_select_them(tool: Tool, argument: Argument) -> bool:
    """True of an option such as `include_secrets`, and of a resource kind that can be `Secret`."""
    if "boolean" in argument.types:
        asks_for_them = not _REVEALS.isdisjoint(argument.words[:1]) and _LISTED.search(" ".join(argument.words))
        return bool(asks_for_them) or argument.last_word in ("decrypt", "decryption", "reveal", "unmask")
    if argument.words not in (["kind"], ["resource"], ["resource", "type"], ["resource", "kind"]):
        return False
    if _LISTED.search(" ".join([argument.description, *argument.values[:100]]).lower()):
        return True
    returns_objects = tool.verb in ("get", "list", "read", "fetch") and _NOT_THE_OBJECT.isdisjoint(tool.name_words)
    return argument.is_free_text and returns_objects and not _KUBERNETES.isdisjoint(tool.topic)
