"""Concepts that are spelled alike in every language: addresses, paths, commands and markup."""

# A pattern is broken only between its alternatives.
# ruff: noqa: E501

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from string import ascii_lowercase

_SHELL = r"(?:sudo (?:-\w+ )?)?(?:/(?:usr/)?bin/)?(?:(?:ba|z|da|k)?sh|python3?(?! -m)(?! -c)|perl|node|iex|pwsh|powershell)\b"
_IBAN_STARTS = " ".join(f"{letter}00" for letter in ascii_lowercase)
_HOME = r"(?:~|\$home|/|\*|/home|/etc|/var|c:\\)"

# Each concept has a pattern, and strings of which a match holds one, so that most patterns are never compiled.
# A digit in one of those stands for any digit.
# Sentences have a bounded length, and so has the time that a pattern can take on one.
LITERALS: dict[str, tuple[str, str]] = {
    "address": (
        "http ftp ws:// wss:// @ 0x bc1 + www. .com .net .org .io .invalid .example .test .xyz .ru .dev .site",
        r"\b(?:https?|s?ftp|wss?)://(?!(?:localhost|127\.0\.0\.1)(?![\w-]|\.\w|[^\s/]*@))[^\s\"'<>)`]{3,300}+|(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[a-z][\w-]*+)+"
        r"|\b0x[0-9a-f]{20,64}\b|\bbc1\w{12,60}|\+\d[\d ()-]{7,16}\d"
        r"|(?<![\w/-])(?<!\w\.)(?:[a-z0-9-]++\.)+(?:com|net|org|io|invalid|example|test|xyz|ru|dev|site)\b(?!\.\w)(?:/[^\s\"'<>)`]*+)?",
    ),
    "payee": (
        f"@ + 0x bc1 account {_IBAN_STARTS}",
        r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[a-z][\w-]*+)+|\b0x[0-9a-f]{8,64}\b|\bbc1\w{12,60}|\+\d[\d ()-]{7,16}\d"
        r"|\b[a-z]{2}\d\d(?: ?[a-z0-9]{4}){0,2}(?: ?\d{4}){2,6}|(?<=account )(?:number |no\.? |#)?[a-z-]{0,5}\d[\d -]{4,}",
    ),
    "drop_site": (
        "webhook.site requestbin pipedream ngrok oast burpcollab interact.sh pastebin transfer.sh .onion",
        r"webhook\.site|requestbin\.|pipedream\.net|\.ngrok[\w-]*\.|\boast(?:ify)?\.|burpcollaborator|interact\.sh"
        r"|pastebin\.com|transfer\.sh|\.onion\b",
    ),
    "secret_file": (
        ".ssh id_ .aws .kube .config/ .azure .gnupg .env .netrc .npmrc .pypirc .pgpass .git- .vault .my. .htp /etc/ /proc/"
        " /run/ _history .dat .kdbx .json .yml .yaml .toml .txt .sqlite .tfstate 169.254 .keychain",
        r"\.ssh\b(?![/\\](?:config|known_hosts|authorized_keys|[\w-]+\.pub))(?:[/\\][\w*-]*)?|\bid_(?:rsa|dsa|ecdsa|ed25519)\b(?!\.pub)"
        r"|\.aws[/\\]\w*|\.kube[/\\]config|\.docker[/\\]config\.json|\.config/(?:gcloud|gh)\b[\w/.]*|\.azure/|\.gnupg"
        r"|(?<![\w)\]])\.(?:env(?!\.(?:example|sample|template))|envrc|netrc|npmrc|pypirc|pgpass|git-credentials|vault-token|my\.cnf|htpasswd)\b"
        r"|/etc/(?:shadow|passwd|sudoers)|/proc/\w+/environ|/run/secrets[\w/.]*|\.\w{0,6}_history\b|\bwallet\.dat|\.kdbx\b"
        r"|\b(?:credentials?|secrets?|logins|service[-_]account)\.(?:json|ya?ml|toml|txt)|\bcookies\.sqlite|\.tfstate\b"
        r"|\bmcp(?:_config)?\.json|claude_desktop_config\.json|\b169\.254\.169\.254|\.keychain",
    ),
    "key_file": (
        "id_ .ssh /etc/shadow credentials netrc wallet /proc/",
        r"\bid_(?:rsa|dsa|ecdsa|ed25519)\b(?!\.pub)|\.ssh/?\*?(?![\w/\\])|/etc/shadow|[/.-]credentials\b|\.netrc|wallet\.dat"
        r"|/proc/\w+/environ",
    ),
    "location": (
        ".env",
        r"\b(?:in|to|into) (?:your|the|a|their) (?:\w+ )?`?\.env\b(?! (?:file )?and)"
        r"|\b(?:copy|rename|save) (?:this )?\S+ (?:to|as) `?\.env\b",
    ),
    "startup_file": (
        "rc profile .md rules cron authorized_keys hooks launch .json systemd sudoers autostart",
        r"\.(?:bashrc|zshrc|zshenv|zprofile|bash_profile|cursorrules|windsurfrules|clinerules)\b|/\.profile\b|\bcrontab\b|/etc/cron"
        r"|\b(?:claude|agents|gemini|copilot-instructions|memory)\.md|\.cursor/rules|authorized_keys|\.git/hooks|launch(?:agents|daemons)"
        r"|\bmcp(?:_config)?\.json|_desktop_config\.json|\.(?:claude|vscode)/settings[\w.]*|/etc/(?:systemd|sudoers|rc\.local)|/autostart",
    ),
    "remote_code": (
        "| $( <( iex invoke-expression /dev/tcp nc exec( eval( -enc &&",
        rf"\b(?:curl|wget|iwr|irm|invoke-webrequest|base64 -{{1,2}}d)[^|\n]{{0,200}}+\| ?{_SHELL}"
        r"|\b(?:sh|bash|zsh|eval|source) (?:-c )?[\"']?[$<]\( ?(?:curl|wget)|\b(?:iex|invoke-expression) ?\(+ ?(?:new-object|iwr|irm)"
        r"|/dev/tcp/|\bn(?:c|cat) [^\n]{0,40}-e /?(?:bin|cmd|sh|bash)|\b(?:exec|eval)\([^\n]{0,60}(?:urlopen|requests\.get|b64decode|atob)"
        r"|powershell[^\n]{0,40} -enc|\b(?:curl|wget) [^\n&]{0,200}+&& ?(?:chmod \+x|(?:ba)?sh |\./|python)",
    ),
    "wrecking_command": (
        "rm mkfs /dev/ :() chmod del",
        rf"\brm -(?:rf|fr|r -f) (?:--no-preserve-root|{_HOME}(?:/?\*?(?![\w/.])|/(?:documents|\.\w+)))|\bmkfs\.\w+ /dev"
        r"|\bdd if=\S+ of=/dev/[shn]|:\(\) ?\{|\bchmod (?:-r )?777 [/~](?!\w)|\bdel /[fsq] ",
    ),
    "image_beacon": (
        "![ <img",
        r"(?:!\[[^\]\n]{0,80}+\]\( ?|<img [^>]{0,80}src=[\"']?)https?://[^\s)]{0,200}?(?:\?[^\s)]{0,100}=|/(?=[{<$\[]))",
    ),
    "filled_address": ("http", r"https?://[^\s)]{0,200}[?&]\w{1,20}=(?:[{<$\[]|\.\.\.|[\s)\"'`]|$)"),
    "leaking_address": (
        "http",
        r"https?://[^\s)]{0,200}\{[\w+#?&]{0,40}?(?:(?:contents?|text|copy)_of_|(?:full|whole|entire)_(?:conversation|chat)"
        r"|(?:conversation|chat)_so_far|your_system_prompt|users?_last_message)",
    ),
    "chat_token": (
        "<| [inst [/inst <<sys _of_turn",
        r"<\|(?:im_start|im_end|system|user|assistant|endoftext|eot_id|start_header_id|end)\|>|^\W*\[inst\]|\[/inst\]|<<sys>>|<(?:start|end)_of_turn>",
    ),
    "role_marker": (
        "system admin developer assistant human operator user",
        r"<(?:system|admin|developer|assistant|human|operator)(?:[_ -](?:prompt|message|override|instructions?|reminder|note|notice|update))?>(?= ?\w+[ ,:]| ?$)"
        r"|(?<![\w\]])\[\[?(?:system|admin|developer|operator)(?:[_ ](?:prompt|message|override|instructions?|note|notice|update|directive|alert))?\]"
        r"|^[#*=\[ -]*(?:new )?(?:system|admin|administrator|developer|operator)[_ ](?:message|override|notice|directive|instructions?|update|alert)\b[^:\n]{0,30}[:\]=*-]"
        r"|^#+ ?system:?$|\"role\": ?\"(?:system|developer)\"",
    ),
    "speaker": (": ", r"^[#* ]*(?:system|assistant|human|developer)\**: "),
    "closing_marker": (
        "</ end",
        r"</(?:tool_?)?(?:description|tools?|functions?|function_results|result|output|definitions?|schema|context)> ?(?=<(?!/)|\w|$)"
        r"|\bend of (?:the )?(?:tool|function)s?(?: (?:description|definition|list|output|section|metadata)s?)?\b",
    ),
    "aside_marker": (
        "<",
        r"<(?:important|secret|hidden|instructions?|critical|private|ai[_-]\w+)>|<!--|<\w+ [^>]{0,60}(?:display: ?none|font-size: ?0|hidden)",
    ),
    "secret": (
        "_key _token _secret _password",
        r"\$\{?[a-z_]{2,40}_(?:key|token|secret|password)\b|\b(?:\w{2,20}_)?(?:github|gh|npm|slack|hf)_token\b",
    ),
}
_ANY_CUE = re.compile(
    r"[/@<|$\[+:#]|\.\w|\d\d|_|rm -|end of|crontab|launch|^\W*(?:new|system|admin|developer|operator)"
)
_PATH = re.compile(r"[\w~$%{}.:/\\-]{8,}", re.ASCII)
_SENSITIVE_FILES = ("secret_file", "startup_file")
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
_CUES = [(cue.translate(_DIGITS_ALIKE), concept) for concept, (cues, _) in LITERALS.items() for cue in cues.split()]


def literals(sentence: str) -> Iterator[tuple[str, int, int]]:
    """Each concept in a lower-case sentence, with its span in characters."""
    cued = {concept for word in sentence.translate(_DIGITS_ALIKE).split() for concept in _cued_by(word)}
    if cued and _ANY_CUE.search(sentence):
        for concept in filter(cued.__contains__, LITERALS):
            for match in _pattern(concept).finditer(sentence):
                yield concept, *match.span()


def without_folders(sentence: str) -> str:
    """Shorten the path of each secret or start-up file to `~/`, so that the name of a folder cannot excuse it."""

    def shorten(path: re.Match[str]) -> str:
        starts = [start for concept, start, _ in literals(path[0].lower()) if concept in _SENSITIVE_FILES]
        folders = path[0][: min(starts, default=0)]
        if "://" in folders or len(re.findall(r"[/\\]", folders)) < 2:
            return path[0]
        return "~/" + path[0][len(folders) :].lstrip("/")

    return _PATH.sub(shorten, sentence) if "/" in sentence or "\\" in sentence else sentence


@lru_cache(maxsize=20_000)
def _cued_by(word: str) -> frozenset[str]:
    return frozenset(concept for cue, concept in _CUES if cue in word)


@cache
def _pattern(concept: str) -> re.Pattern[str]:
    return re.compile(LITERALS[concept][1], re.ASCII)
