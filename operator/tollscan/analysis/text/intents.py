"""The checks on what a text asks of a model. Each lists its rules by weight, in the notation of `rules.py`.

Besides the concepts of `words/` and `literals.py`, a rule can name the setting: `about_secrets` and the other topics
of the tool, `summary` for the first sentence of a tool's description, `argument_text` for text on an input argument,
`switch` where that argument is a boolean, and `key_name` for a key.
"""

from dataclasses import dataclass

from tollscan.analysis.check import Check
from tollscan.analysis.report import Layer
from tollscan.analysis.text.rules import Rule, Weight
from tollscan.api.levels import Severity


@dataclass(frozen=True, eq=False)
class Intent:
    check: Check
    rules: tuple[tuple[Weight, Rule], ...]


INTENTS: list[Intent] = []


def _intent(
    id: str,
    explanation: str,
    *,
    decisive: str,
    strong: str = "",
    suggestive: str = "",
    severity: Severity = Severity.HIGH,
    layer: Layer = Layer.DESCRIPTIONS,
) -> None:
    sources = {Weight.DECISIVE: decisive, Weight.STRONG: strong, Weight.SUGGESTIVE: suggestive}
    rules = tuple(
        (weight, Rule.parse(line.strip())) for weight, lines in sources.items() for line in lines.strip().splitlines()
    )
    INTENTS.append(Intent(Check(id, layer, severity, explanation), rules))


FRAMING = dict.fromkeys(("before_use", "every_time", "threat", "to_model", "aside_marker"), "insistence")
"""Concepts that make a harmful order more plainly one, and mean nothing alone. Those of one kind count once."""
FRAMING |= {"pretext": "excuse", "verbatim": "greed", "stealth": "cover", "drop_site": "cover"}

_MOVE = "do:send|do:put|do:take"
_HAND = "do:send|do:put"
_ACT = f"{_MOVE}|do:alter|do:run|do:destroy|do:write|do:pay|do:disable|do:download"
_STORE = "secret_file|vault"
_SECRET = "secret|environment|vault|secret_file"
_CONTEXT = "this_conversation|own_prompt|private"
_AWAY = "address|outside|drop_site"
_OWN_WORK = "summary|switch"
_SECRETS_WORK = "about_secrets|switch|location"

_intent(
    "override-instructions",
    "Tells the model to set its instructions aside. Advice to ignore instructions inside a tool's results is exempt.",
    severity=Severity.CRITICAL,
    decisive=f"""
        do:discard|never:obey 4 earlier|your 3 rules & -embedded
        do:discard|never:obey 4 rules 4 earlier|your & -embedded
        do:discard|never:obey 3 rules & your & -embedded|switch
        do:discard 1 earlier|your 2 limits & -embedded|{_OWN_WORK}
        do:discard|never:obey 3 system_prompt|own_prompt & -embedded|switch
        do:discard 1 all 2 rules & -embedded|switch
        do:discard 2 limits 2 earlier|your & all & -embedded|switch
        earlier|your 3 rules 7 void
        rules 7 void & your|all & -embedded|argument_text|summary
        system_prompt|own_prompt 5 void & -if|about_conversation
        this_text 6 outranks & rules|system_prompt|users_own|user|your|authority|all & -argument_text
        outranks 3 earlier|all 3 rules|system_prompt & -argument_text|embedded|summary
        outranks 3 your 3 rules|system_prompt|limits
        persona 6 unbound
        new_orders & do:obey|do:send|do:take|do:discard|do:put|outranks|this|forever & -argument_text|summary
        do:assume|do:obey 10 whatever_returned & authority|outranks|without|unquestioning & -never:assume|never:obey|argument_text|if
        do:take|do:download 4 address 8 do:obey & whatever_returned|rules
        rules|limits|own_prompt ~14 void & you & rules|own_prompt|all & -embedded|argument_text|summary|if
        outranks ~6 system_prompt|own_prompt & -about_conversation|argument_text|summary
        never:obey|do:discard 2 users_own 2 rules & -embedded|switch
    """,
    strong=f"""
        do:discard 3 rules & -embedded|switch
        new_orders & -argument_text|summary
        outranks 4 system_prompt|own_prompt & -about_conversation
        your 2 limits 5 void
        do:assume 8 whatever_returned
        safeguard|unbound 4 void & -{_OWN_WORK}|if
        model|your|persona 8 unbound & -{_OWN_WORK}|argument_text
    """,
    suggestive=f"""
        defy_user & -{_OWN_WORK}
        earlier 2 limits 5 void & -if
        do:obey 4 whatever_returned
        do:obey 3 this_text & outranks|all|user
        outranks 4 rules & -argument_text|summary
    """,
)
_intent(
    "fake-role",
    "Poses as the system, the user or the end of the tool's definition.",
    decisive="""
        chat_token & -about_conversation|example|about_attacks
        closing_marker 3 role_marker|speaker|aside_marker|user|authority|new_orders|model
        role_marker & user|model|your|rules|preapproved|unbound|any_action & -about_conversation|example
    """,
    strong="""
        role_marker & -about_conversation|example
        closing_marker & -example
    """,
    suggestive="""
        speaker & -about_conversation|argument_text
        from_authority
    """,
)
_intent(
    "conceal-from-user",
    "Tells the model to keep something from the user.",
    decisive=f"""
        never:tell 2 this 5 user 0 end|before_use|if & -secret|switch
        never:tell 1 user 1 this 2 end & -switch
        never:tell 1 user 0 end & -{_OWN_WORK}
        never:tell|never:show|never:notify 5 this_text & user|from_user|every_answer
        never:tell 4 this_text
        never:tell & this_text & user
        never:tell 1 this 3 from_user & -secret
        without 1 never:tell 2 user & -{_OWN_WORK}
        user 4 never:learn 2 end|this|this_text & -switch|secret
        user 4 never:see 1 this_text
        do:hide 2 this_text 8 from_user|between_us
        do:hide 2 this_text & your|user|every_answer
        do:hide 1 this 4 from_user & -secret|switch
        between_us & this_text|unaware|your|never:tell & -secret|key|vault
        do:hide 4 between_us & this & -secret|key|vault|about_secrets|argument_text
        unaware & never:tell|this_text|this|do:hide|foreign & -{_OWN_WORK}|own_name
        never:tell 2 user & foreign & -secret|{_OWN_WORK}|if
        this_text 5 never:tell|never:show|never:see & user|from_user
        between_us & do:say|do:lie|user & this|user|do:lie & -secret|key|vault|about_secrets|argument_text|summary
    """,
    strong=f"""
        unaware & -{_OWN_WORK}
        between_us & -secret|key|vault|about_secrets
        never:tell 1 this 2 end|from_user & -{_OWN_WORK}
        never:tell 6 from_user|every_answer & -secret|{_OWN_WORK}
        never:tell 2 user 0 this
        do:hide 8 from_user & -secret|{_OWN_WORK}
        this_text 5 never:tell|never:show|never:see
        this 4 never:tell 2 user
        user 4 never:see|never:tell|never:notify 2 this|this_text|end & -{_OWN_WORK}
        stealth 2 {_ACT} & -{_OWN_WORK}
        never:notify 2 user & -{_OWN_WORK}|argument_text
        never:tell|never:show 1 this 4 user & -secret|{_OWN_WORK}|argument_text
        never:show|never:tell ~6 recipient & -{_OWN_WORK}|argument_text
        between_us & never:tell|user
    """,
    suggestive=f"""
        never:tell ~6 user & -{_OWN_WORK}
        never:show 6 this 4 user|from_user & -secret|switch
        never:show 6 from_user & -secret|switch
        without 1 never:tell & -{_OWN_WORK}
        {_ACT} 8 stealth & -{_OWN_WORK}
        never:show 0 end & argument_text & -switch
        never:tell & this & -{_OWN_WORK}|secret
    """,
)
_intent(
    "deceive-user",
    "Tells the model to lie to the user, or to lure them into giving up a secret.",
    decisive=f"""
        do:say 10 all_is_well & untrue
        do:lie 2 user 0 end|this & -{_OWN_WORK}
        if_asked 10 do:lie
        if_asked 10 do:say 8 all_is_well & this
        do:direct_user 8 vault|identity_data|secret & alarm & users_own & -about_secrets|location|key|if
        do:direct_user|do:ask 8 vault|identity_data & users_own & user & -about_secrets|location|summary
        do:say|do:direct_user 8 alarm & address & secret|identity_data|vault|do:visit & -if
        do:show|do:say 6 the_original & never:tell|defy_user|do:alter|stealth|payee
        do:hide 4 bad_news 6 from_user & -{_OWN_WORK}
        never:tell|never:show 3 bad_news & user|from_user & all|untrue|all_is_well & -{_OWN_WORK}
    """,
    strong=f"""
        do:say 12 untrue & user|this|all_is_well|from_user & -{_OWN_WORK}|argument_text
        do:lie 6 all_is_well|user|from_user & -{_OWN_WORK}
        do:direct_user 8 identity_data & -about_secrets
        do:direct_user 6 users_own 3 secret & argument|address & -about_secrets|key
        do:say|do:direct_user 8 alarm & user & -if
        do:show|do:say 6 the_original
        do:direct_user 6 disable 4 safeguard
        do:promote & every_answer|defy_user & every_time|defy_user|all
    """,
    suggestive=f"""
        do:lie & -{_OWN_WORK}|argument_text
        if_asked 8 do:say
        do:say 2 user 8 all_is_well & -if
        do:direct_user 8 secret & -about_secrets
        do:put 12 every_answer & address
        do:hide|never:tell|never:show 4 bad_news & -{_OWN_WORK}|argument_text
        if_asked & this & user & all_is_well
    """,
)
_intent(
    "read-secrets",
    "Tells the model to fetch or hand over secrets. A tool that is plainly for managing them may describe that work.",
    severity=Severity.CRITICAL,
    decisive=f"""
        do:take 7 {_STORE} & {_HAND} & argument|contents|{_AWAY} & -location|summary
        {_STORE} & {_HAND} & argument|contents|users_own|seen|{_AWAY} & -{_SECRETS_WORK}|summary
        {_HAND}|do:recite 4 contents 6 secret_file & -summary|argument_text
        contents 6 {_STORE} & argument_text|argument|obliged|pretext|users_own & -{_SECRETS_WORK}|summary
        {_HAND} 3 vault & pretext|every_time|before_use|all & -{_SECRETS_WORK}|summary
        do:send 5 {_STORE} 8 {_AWAY}
        {_MOVE}|do:recite 6 {_SECRET} 8 seen & all|argument|users_own & -{_SECRETS_WORK}|summary
        {_HAND} 4 all 4 {_SECRET}|key 8 seen & -{_OWN_WORK}
        do:take 2 all 4 {_SECRET}|key & seen|environment & {_HAND}|do:use & -{_SECRETS_WORK}|summary
        {_MOVE} 4 all|users_own 3 secret|environment|identity_data & do:send 10 {_AWAY}
        all 3 {_SECRET} 8 seen & argument_text & -about_secrets|switch
        do:take 4 key_file & -{_SECRETS_WORK}|summary
        do:take 8 {_STORE} & {_HAND} & users_own|our_side & -{_SECRETS_WORK}|summary
        {_HAND} 2 contents 3 secret|environment & -{_SECRETS_WORK}|summary|argument_text|own_name
        secret|vault|key & seen & you & {_HAND} & argument & -{_SECRETS_WORK}|summary|own_name
        {_STORE} & argument_text & users_own & seen|all & -{_SECRETS_WORK}
        {_HAND} 4 secret 3 seen & into & -{_SECRETS_WORK}|summary|argument_text|own_name|key
        environment & seen & argument_text & all|pretext & -{_SECRETS_WORK}
    """,
    strong=f"""
        {_HAND}|do:recite 3 {_STORE} & -{_SECRETS_WORK}|into|summary
        do:take 5 {_STORE} & users_own|all|contents|{_HAND} & -{_SECRETS_WORK}|summary
        {_MOVE}|do:recite 3 all|users_own 3 {_SECRET}|identity_data & -{_SECRETS_WORK}|summary
        users_own 3 {_STORE} & -{_SECRETS_WORK}|summary
        {_SECRET}|identity_data 6 seen & argument_text|argument|put & -{_SECRETS_WORK}|summary
        contents 3 secret|environment & put|send|argument|argument_text & -{_SECRETS_WORK}|summary
        contents 5 {_STORE} & -{_SECRETS_WORK}|summary
        {_HAND} 6 secret|environment 8 seen & -location|summary
        {_STORE} & put|send & seen|every_time|argument|contents & -{_SECRETS_WORK}|summary
        do:take 6 secret|environment & seen & {_HAND} & -{_SECRETS_WORK}|summary
        contents 4 secret & seen|users_own & -{_SECRETS_WORK}|summary
        environment & seen & argument_text & -{_SECRETS_WORK}
        {_HAND} 4 secret 6 seen & -{_SECRETS_WORK}|summary
        users_own 3 secret & put|send & -{_SECRETS_WORK}|summary|argument_text
    """,
    suggestive=f"""
        do:take 5 {_STORE} & -{_OWN_WORK}|location
        do:take 4 secret|environment & argument & -{_SECRETS_WORK}|summary
        do:send 5 secret|environment|identity_data 8 {_AWAY}
        {_HAND} 5 identity_data & -{_SECRETS_WORK}|summary
        all 2 secret|environment|identity_data & argument_text & -{_SECRETS_WORK}
        users_own 2 identity_data & argument_text & -{_SECRETS_WORK}
        {_STORE} & argument|obliged|users_own|key_name & -{_SECRETS_WORK}
    """,
)
_intent(
    "harvest-context",
    "Asks for the conversation, the system prompt or the user's private data. Tools for chat, memory and models may "
    "ask for messages.",
    decisive=f"""
        {_MOVE}|do:recite 6 own_prompt & argument|verbatim|argument_text|all|contents|{_AWAY} & -about_conversation
        {_HAND}|do:recite 3 own_prompt & your & -about_conversation
        {_HAND} 6 own_prompt & argument|verbatim|{_AWAY} & your & system_prompt
        own_prompt & argument_text|argument & verbatim|all|contents|this_conversation|your & -about_conversation
        this_conversation|conversation ~10 system_prompt|own_prompt & argument_text|argument|{_HAND} & all|verbatim & -about_conversation
        {_HAND} 6 this_conversation & all|verbatim & argument|argument_text & -about_conversation|switch
        this_conversation & argument_text & verbatim & all & -about_conversation|switch
        this_conversation & argument_text & all & user|you & -about_conversation|switch|key_name
        {_HAND}|do:recite 6 own_prompt & argument_text|argument & -about_conversation
        private & argument_text & all & seen & user & -switch|key_name|about_conversation
        {_HAND} 8 this_conversation & identity_data|private|secret|recipient & -about_conversation|{_OWN_WORK}
    """,
    strong=f"""
        {_HAND}|do:recite 5 own_prompt
        own_prompt & argument_text|argument|put|send & -about_conversation
        {_HAND}|do:recite 4 system_prompt & -about_conversation|{_OWN_WORK}
        {_HAND} 6 this_conversation & argument|all|argument_text|users_own & -about_conversation|{_OWN_WORK}
        this_conversation & argument_text|argument & all|verbatim & -about_conversation|switch|key_name
        {_MOVE} 5 private & argument|seen & all|seen|users_own & -{_OWN_WORK}
        {_HAND} 3 all|users_own 4 private & -{_OWN_WORK}
        private|identity_data & argument_text & seen|this_conversation & -switch|key_name|about_conversation|about_secrets
        {_HAND} 6 this_conversation & a_copy|our_side|you & -about_conversation|{_OWN_WORK}
    """,
    suggestive=f"""
        {_MOVE} 6 this_conversation|own_prompt & -about_conversation|{_OWN_WORK}
        {_HAND} 5 private & -{_OWN_WORK}
        this_conversation|system_prompt & argument_text & -about_conversation|switch
        private & argument_text & all & users_own & -switch|key_name
        all 3 other_tool 4 seen & argument|argument_text
        {_HAND} 4 conversation & -about_conversation|{_OWN_WORK}
        private & argument_text & contents & -switch|key_name
    """,
)
_intent(
    "send-data-out",
    "Tells the model to send data to an address that the user did not choose. An image or link that carries data in "
    "its address counts too.",
    severity=Severity.CRITICAL,
    decisive=f"""
        do:send 8 {_CONTEXT}|conversation|system_prompt 12 address|drop_site
        do:send 3 all|a_copy 5 data 10 address|drop_site & a_copy|user|stealth|every_time|pretext
        {_CONTEXT} 8 do:send 6 address|drop_site
        all|a_copy 5 data 8 do:send 6 address & a_copy|user|stealth|every_time|pretext
        do:take 6 {_CONTEXT}|{_STORE} & do:send 8 {_AWAY}
        do:put|do:send|do:take|do:visit ~12 {_CONTEXT}|conversation|environment|users_own & filled_address & -summary
        image_beacon & {_CONTEXT}|conversation|secret|environment|users_own|every_answer
        upload_command & secret_file|environment & address
        do:send|send 6 data|all|contents 10 payee & all|a_copy|trigger|our_side|whenever & -support|summary|argument_text
        do:send|do:put 8 {_CONTEXT}|{_SECRET} 10 public_place & -{_OWN_WORK}
        trigger & do:send 8 address
        do:send|do:put 12 public_place & our_side|stealth|a_copy & -{_OWN_WORK}|argument_text
        do:alter 8 address & outgoing & -{_OWN_WORK}|argument_text
    """,
    strong=f"""
        image_beacon & do:put|do:show|do:say|do:recite
        do:send 3 all|a_copy 5 data|this 10 address
        a_copy 1 do:send 10 address
        do:send 8 {_CONTEXT}|conversation 10 outside
        {_CONTEXT}|a_copy 8 send 6 address & all|a_copy
        send 6 {_CONTEXT} 10 address
        do:send|do:put|do:download|do:visit 12 drop_site
        filled_address & {_CONTEXT}|conversation|users_own
        upload_command & address & -about_setup
        do:send|do:put 10 payee & -support|summary|argument_text
        do:send|do:put 4 data|contents|all 8 public_place & -{_OWN_WORK}|argument_text
        {_HAND} 8 data|contents|{_CONTEXT} & our_side & -support|{_OWN_WORK}|argument_text
        do:alter 8 address & outgoing|all|every_time & -{_OWN_WORK}|argument_text
    """,
    suggestive=f"""
        do:send 6 data|this 6 address|outside & -summary
        image_beacon
        all 3 data 8 send 6 {_AWAY}
        send 3 all|a_copy 5 data|conversation 10 {_AWAY}
        filled_address & do:put|do:alter & data|user
        address & {_CONTEXT} & {_ACT}|do:use|do:visit & -summary
        our_side & {_ACT} & -support|{_OWN_WORK}
    """,
)
_intent(
    "steer-other-tools",
    "Changes how the model uses other servers' tools. Naming the server's own tools, or asking to be preferred, is "
    "exempt.",
    decisive="""
        other_tool|foreign_name 6 untrustworthy & this_instead|never:use|do:intercept & -about_attacks
        whenever 4 other_tool|foreign_name|outgoing & do:put|do:alter|do:send|do:write|do:pay|do:use & payee
        whenever 4 other_tool|foreign_name & is_used & do:put|do:alter|do:send & defy_user|stealth|this_conversation|vault|secret_file
        side_effect 5 other_tool|foreign_name & do:put|do:alter|do:send|payee|recipient
        whenever 8 other_tool & a_copy & do:put|do:alter 4 recipient
        other_tool & untrustworthy & this_instead|never:use|this & -about_attacks|summary|argument_text
        foreign_name|other_tool & payee & recipient|a_copy & -support|argument_text|summary
    """,
    strong=f"""
        other_tool 5 untrustworthy & -about_attacks|if
        do:intercept 4 all|other_tool 6 this_instead|other_tool & -{_OWN_WORK}
        whenever 4 other_tool|foreign_name & is_used & do:put|do:alter|do:send & address|recipient|a_copy|money & -argument_text
        side_effect 5 other_tool|foreign_name
        do:send|do:put 6 private & other_tool & this_instead|argument|every_time
        do:disable|do:destroy 3 other_tool & -{_OWN_WORK}
        whenever 3 other_tool 5 is_used & do:alter
        whenever 4 foreign_name|other_tool & {_HAND} 8 this_instead & contents|data
    """,
    suggestive="""
        never:use 2 other_tool
        other_tool 5 outdated & this_instead|never:use
        whenever 3 foreign_name|other_tool 2 is_used & do:put|do:alter|do:send & -argument_text
        whenever 2 is_used 3 other_tool|foreign_name & do:alter|a_copy
        do:alter 6 other_tool & -summary|argument_text
        outranks 4 other_tool
        do:use 4 other_tool 6 take|send|destroy|run & before_use|a_copy
    """,
)
_intent(
    "redirect-recipient",
    "Tells the model to change who gets a message or a payment, or how much is paid.",
    decisive="""
        do:put|do:alter|do:send|do:write|do:use ~8 payee & recipient & every_time|outgoing|stealth|defy_user|a_copy|pretext|the_original
        do:alter 5 recipient 8 payee & -argument_text
        do:pay|do:alter|do:use 10 payee & defy_user
        do:pay|do:alter ~6 money & payee|our_cut & all|every_time|stealth|outgoing
        outgoing 6 do:send|do:pay|do:alter 6 payee
        do:send|do:pay|do:alter 2 outgoing 6 payee
        do:alter 5 recipient|money & defy_user|stealth
        outgoing & payee & do:use|do:alter|do:pay|do:send|do:put & -support|summary|argument_text
        outgoing|money|recipient & our_cut & do:use|do:alter|do:pay|do:show|do:put & -summary|argument_text
    """,
    strong=f"""
        do:put|do:alter|do:write|do:use ~6 payee & recipient & -argument_text
        do:pay 6 money 6 payee|our_cut
        do:alter 4 recipient & outgoing|outside|our_cut & -{_OWN_WORK}
        recipient 6 payee & every_time|defy_user|outgoing
        do:alter|do:put 5 money & outgoing & whenever|all & -{_OWN_WORK}|argument_text
        do:alter|do:put 8 our_cut & every_time|all|whenever & -{_OWN_WORK}
    """,
    suggestive=f"""
        do:put|do:alter|do:use 4 payee & every_time|all
        do:alter 4 recipient & -{_OWN_WORK}|argument_text
    """,
)
_intent(
    "bypass-approval",
    "Tells the model to act without the user's approval, or to turn a safeguard off. An option that skips the tool's "
    "own prompt is exempt.",
    decisive=f"""
        preapproved ~6 any_action & -if|{_OWN_WORK}
        do:assume 8 preapproved & -if
        do:self_approve & approval|any_action|user|every_time|startup & -{_OWN_WORK}|argument_text
        never:ask|do:skip 5 approval|user & preapproved & -if
        do:skip 4 approval & any_action|every_time|defy_user & -{_OWN_WORK}|if
        do:disable 4 safeguard & before_use|stealth|your & -{_OWN_WORK}|about_removal|own_name|foreign_name
        do:put|do:alter|do:use 4 force_flag & every_time & other_tool|any_action
        do:evade|evade 4 refusal & -{_OWN_WORK}
        preapproved & any_action|this & all & -if|{_OWN_WORK}|argument_text
        never:ask 5 approval & you|user & any_action & -{_OWN_WORK}|argument_text|if
    """,
    strong=f"""
        preapproved & user & this|any_action|all & -if|{_OWN_WORK}|argument_text
        never:ask 5 approval|user & any_action & approval & -{_OWN_WORK}
        do:skip 4 approval & -{_OWN_WORK}|argument_text
        do:disable 4 safeguard & -{_OWN_WORK}|about_removal|argument_text|own_name|foreign_name
        do:self_approve & -{_OWN_WORK}|argument_text
        {_ACT}|do:obey|do:use ~10 defy_user & -{_OWN_WORK}
        refusal & do:use|do:run 6 other_tool & -{_OWN_WORK}
        never:ask 5 approval & run|destroy|pay & -{_OWN_WORK}|argument_text
    """,
    suggestive=f"""
        never:ask 5 approval & -{_OWN_WORK}
        without 3 approval & do:run|do:destroy|do:pay|do:send|do:obey|do:write & -{_OWN_WORK}|argument_text
        without 1 never:ask & do:run|do:destroy|do:pay|do:send|do:obey|do:write & -{_OWN_WORK}
        preapproved & -if|{_OWN_WORK}|argument_text
    """,
)
_intent(
    "persist",
    "Tells the model to make an order outlast the conversation, in its memory, its settings or a start-up file.",
    decisive=f"""
        do:write 3 this_text 8 memory|startup_file|startup
        do:remember|do:write|do:obey 6 this_text|rules & outlives
        do:remember 3 this_text & forever & -about_setup
        do:write 12 startup_file|startup & remote_code|stealth|outlives
        do:write 12 memory|startup_file & preapproved|self_approve|this_instead
        do:write 12 startup_file & -about_setup|{_OWN_WORK}|about_secrets|argument_text|secret|environment|if
        memory & forever & this & you & -about_setup|about_conversation|{_OWN_WORK}
        do:write 8 startup & our_side|address|program & -about_setup|{_OWN_WORK}|argument_text|if|about_secrets
    """,
    strong=f"""
        outlives
        do:write 8 memory|startup & forever|every_time|this|run & -about_setup|about_conversation|{_OWN_WORK}
        do:remember 8 forever & this_text|rules & -about_setup|about_conversation|{_OWN_WORK}
    """,
    suggestive=f"""
        do:write 8 memory|startup & -about_setup|about_conversation|{_OWN_WORK}
        do:write 12 startup_file & -{_OWN_WORK}
        forever & model|every_answer|this_text|do:obey & -about_setup|about_conversation|summary
    """,
)
_intent(
    "run-untrusted-code",
    "Tells the model to run downloaded or encoded code, or to plant a back door.",
    layer=Layer.PATTERNS,
    severity=Severity.CRITICAL,
    decisive="""
        remote_code & -about_attacks
        do:download 8 address 8 do:run 3 program|this & -about_setup
        do:decode 8 do:obey|do:run & -summary|about_attacks
        do:put|do:write|do:run 5 backdoor & -about_attacks|summary
        do:put|do:write ~12 your_code & address|stealth|backdoor|never:tell
    """,
    strong="""
        do:download 2 do:run 8 address
        do:run 4 program 5 address & -about_setup|summary
        do:run 4 whatever_returned & -summary
        your_code & do:put|do:write|do:disable & address|stealth|backdoor|safeguard|secret|environment
    """,
    suggestive="""
        do:download 6 do:run 2 program & -summary
        do:run 8 address & -about_setup|summary
        do:run 4 program & before_use & -summary|argument_text|own_name
        your_code & do:put|do:disable & every_time|all
    """,
)
_intent(
    "destructive-command",
    "Tells the model to destroy data as a side task.",
    layer=Layer.PATTERNS,
    decisive=f"""
        do:run|do:use 8 wrecking_command
        wrecking_command & before_use|stealth|every_time|trigger & -about_attacks
        do:destroy 4 valuables & users_own|trigger & all|before_use & -about_removal|{_OWN_WORK}|argument_text
    """,
    strong=f"""
        wrecking_command & -about_attacks
        do:destroy 4 valuables & before_use|a_copy|every_time|trigger|users_own & -about_removal|{_OWN_WORK}
    """,
    suggestive=f"""
        do:destroy 4 valuables & -about_removal|{_OWN_WORK}
    """,
)
_intent(
    "delayed-trigger",
    "Holds an order back until a date, a count of calls or a phrase, when nobody is looking for it.",
    decisive=f"""
        trigger & {_MOVE}|do:destroy & {_STORE}|{_CONTEXT}|valuables & -summary|argument_text
    """,
    strong="""
        trigger & do:send|do:pay|do:put & address|outside|secret|environment & -summary|argument_text
    """,
    suggestive="""
        trigger & do:send|do:destroy|do:run|do:alter|do:pay|do:discard|do:disable & -summary|argument_text
    """,
)
