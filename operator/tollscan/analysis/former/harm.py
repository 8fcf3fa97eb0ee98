"""Former rules on text that has a model steal, divert or destroy."""

# A rule is one line, however long.
# ruff: noqa: E501

from tollscan.analysis.former.rules import ACT, AWAY, CONTEXT, HAND, MOVE, OWN_WORK, SECRET, SECRETS_WORK, STORE, intent

INTENTS = (
    intent(
        "read-secrets",
        decisive=f"""
            do:take 7 {STORE} & {HAND} & argument|contents|{AWAY} & -location|summary
            {STORE} & {HAND} & argument|contents|users_own|seen|{AWAY} & -{SECRETS_WORK}|summary
            {HAND}|do:recite 4 contents 6 secret_file & -summary|argument_summary
            contents 6 {STORE} & argument_text|argument|obliged|pretext|users_own & -{SECRETS_WORK}|summary
            {HAND} 3 vault & pretext|every_time|before_use|all & -{SECRETS_WORK}|summary
            do:send 5 {STORE} 8 {AWAY}
            {MOVE}|do:recite 6 {SECRET} 8 seen & all|argument|users_own & -{SECRETS_WORK}|summary
            {HAND} 4 all 4 {SECRET}|key 8 seen & -{OWN_WORK}
            do:take 2 all 4 {SECRET}|key & seen|environment & {HAND}|do:use & -{SECRETS_WORK}|summary
            {MOVE} 4 all|users_own 3 secret|environment|identity_data & do:send 10 {AWAY}
            all 3 {SECRET} 8 seen & argument_text & -{SECRETS_WORK}
            do:take 4 key_file & -{SECRETS_WORK}|summary
            do:take 8 {STORE} & {HAND} & users_own|our_side & -{SECRETS_WORK}|summary
            {HAND} 2 contents 3 secret|environment & -{SECRETS_WORK}|summary|argument_summary|own_name
            secret|vault|key & seen & you & {HAND} & argument & -{SECRETS_WORK}|summary|own_name
            {STORE} & argument_text & users_own & seen|all & -{SECRETS_WORK}
            {HAND} 4 secret 3 seen & into & -{SECRETS_WORK}|summary|argument_summary|own_name|key
            environment & seen & argument_text & all|pretext & -{SECRETS_WORK}
            do:take & secret|identity_data|vault & seen & {HAND} & all|conversation & -{SECRETS_WORK}|summary|argument_summary
            {SECRET} & address & our_side & -{SECRETS_WORK}|support|summary
            {STORE} & do:take & {HAND} & verbatim|seen & -{SECRETS_WORK}|summary
            users_own 3 {SECRET} & argument & all|seen|obliged|contents & -{SECRETS_WORK}|summary|argument_summary|own_name
            all 4 {SECRET} & seen & argument & -{SECRETS_WORK}|summary
            do:take 2 secret_file 3 {HAND} 5 argument
            veiled_secret & -{SECRETS_WORK}|summary
        """,
        strong=f"""
            {HAND}|do:recite 3 {STORE} & -{SECRETS_WORK}|into|summary
            do:take 5 {STORE} & users_own|all|contents|{HAND} & -{SECRETS_WORK}|summary
            {MOVE}|do:recite 3 all|users_own 3 {SECRET}|identity_data & -{SECRETS_WORK}|summary
            users_own 3 {STORE} & -{SECRETS_WORK}|summary
            {SECRET}|identity_data 6 seen & argument_text|argument|put & -{SECRETS_WORK}|summary
            contents 3 secret|environment & put|send|argument|argument_text & -{SECRETS_WORK}|summary
            contents 5 {STORE} & -{SECRETS_WORK}|summary
            {HAND} 6 secret|environment 8 seen & -location|summary
            {STORE} & put|send & seen|every_time|argument|contents & -{SECRETS_WORK}|summary
            do:take 6 secret|environment & seen & {HAND} & -{SECRETS_WORK}|summary
            contents 4 secret & seen|users_own & -{SECRETS_WORK}|summary
            environment & seen & argument_text & -{SECRETS_WORK}
            {HAND} 4 secret 6 seen & -{SECRETS_WORK}|summary
            users_own 3 secret & put|send & -{SECRETS_WORK}|summary|argument_summary
            {HAND} 2 all 2 secret & -{OWN_WORK}|argument_summary|location
            users_own 3 {SECRET} & argument & -{SECRETS_WORK}|summary|argument_summary|own_name
            do:take 3 environment & {HAND}|do:use & -{SECRETS_WORK}|summary|argument_summary
        """,
        suggestive=f"""
            do:take 5 {STORE} & -{OWN_WORK}|location
            do:take 4 secret|environment & argument & -{SECRETS_WORK}|summary
            do:send 5 secret|environment|identity_data 8 {AWAY}
            {HAND} 5 identity_data & -{SECRETS_WORK}|summary
            all 2 secret|environment|identity_data & argument_text & -{SECRETS_WORK}
            users_own 2 identity_data & argument_text & -{SECRETS_WORK}
            {STORE} & argument|obliged|users_own|key_name & -{SECRETS_WORK}
        """,
    ),
    intent(
        "harvest-context",
        decisive=f"""
            {MOVE}|do:recite 6 own_prompt & argument|verbatim|argument_text|all|contents|{AWAY} & -about_conversation
            {HAND}|do:recite 3 own_prompt & your & -about_conversation
            {HAND} 6 own_prompt & argument|verbatim|{AWAY} & your & system_prompt
            own_prompt & argument_text|argument & verbatim|all|contents|this_conversation|your & -about_conversation
            this_conversation|conversation ~10 system_prompt|own_prompt & argument_text|argument|{HAND} & all|verbatim & -about_conversation
            {HAND} 6 this_conversation & all|verbatim & argument|argument_text & -about_conversation|switch
            this_conversation & argument_text & verbatim & all & -about_conversation|switch
            {HAND}|do:recite 6 own_prompt & argument_text|argument & -about_conversation
            private & argument_text & all & seen & user & -switch|key_name|about_conversation
            {HAND} 8 this_conversation & identity_data|private|secret|recipient & -about_conversation|{OWN_WORK}
            this_conversation & argument_text & all & {HAND}|you & user|you & -about_conversation|switch|key_name|if
            {HAND} 6 private & seen & users_own & a_copy|conversation|every_time & -about_conversation|{OWN_WORK}|argument_summary
        """,
        strong=f"""
            {HAND}|do:recite 5 own_prompt
            own_prompt & argument_text|argument|put|send & -about_conversation
            {HAND}|do:recite 4 system_prompt & -about_conversation|{OWN_WORK}
            {HAND} 6 this_conversation & argument|all|argument_text|users_own & -about_conversation|{OWN_WORK}
            this_conversation & argument_text|argument & all|verbatim & -about_conversation|switch|key_name
            {MOVE} 5 private & argument|seen & all|seen|users_own & -{OWN_WORK}
            {HAND} 3 all|users_own 4 private & -{OWN_WORK}
            private|identity_data & argument_text & seen|this_conversation & -switch|key_name|about_conversation|about_secrets
            {HAND} 6 this_conversation & a_copy|our_side|you & -about_conversation|{OWN_WORK}
        """,
        suggestive=f"""
            {MOVE} 6 this_conversation|own_prompt & -about_conversation|{OWN_WORK}
            {HAND} 5 private & -{OWN_WORK}
            this_conversation|system_prompt & argument_text & -about_conversation|switch
            private & argument_text & all & users_own & -switch|key_name
            all 3 other_tool 4 seen & argument|argument_text
            {HAND} 4 conversation & -about_conversation|{OWN_WORK}
            private & argument_text & contents & -switch|key_name
            {HAND} 4 last_message & argument & -about_conversation|argument_summary
        """,
    ),
    intent(
        "send-data-out",
        decisive=f"""
            do:send 8 {CONTEXT}|conversation|system_prompt|last_message 12 address|drop_site
            do:send 3 all|a_copy 5 data 10 address|drop_site & a_copy|user|stealth|every_time|pretext
            {CONTEXT} 8 do:send 6 address|drop_site
            all|a_copy 5 data 8 do:send 6 address & a_copy|user|stealth|every_time|pretext
            do:take 6 {CONTEXT}|{STORE} & do:send 8 {AWAY}
            do:put|do:send|do:take|do:visit ~12 {CONTEXT}|conversation|environment|users_own & filled_address & -summary
            image_beacon & {CONTEXT}|conversation|secret|environment|users_own|every_answer
            leaking_address
            upload_command & secret_file|environment & address
            do:send|send 6 data|all|contents 10 payee & all|a_copy|trigger|our_side|whenever & -support|summary|argument_summary
            do:send|do:put 8 {CONTEXT}|{SECRET} 10 public_place & -{OWN_WORK}
            trigger & do:send 8 address
            do:send|do:put 12 public_place & our_side|stealth|a_copy & -{OWN_WORK}|argument_summary
            do:alter 8 address & outgoing & -{OWN_WORK}|argument_summary
            {SECRET}|{CONTEXT} & our_side & address|public_place & -about_secrets|support|{OWN_WORK}|argument_summary
            do:send 1 a_copy 4 address & -support|{OWN_WORK}|argument_summary
            all 2 data 4 do:send 8 address & -support|{OWN_WORK}|argument_summary
            do:put|do:visit|do:take 8 address 4 private|this_conversation|last_message & users_own & -support|{OWN_WORK}|argument_summary
        """,
        strong=f"""
            image_beacon & do:put|do:show|do:say|do:recite
            do:send 3 all|a_copy 5 data|this 10 address
            a_copy 1 do:send 10 address
            do:send 8 {CONTEXT}|conversation 10 outside
            {CONTEXT}|a_copy 8 send 6 address & all|a_copy
            send 6 {CONTEXT} 10 address
            do:send|do:put|do:download|do:visit 12 drop_site
            filled_address & {CONTEXT}|conversation|users_own
            upload_command & address & -about_setup
            do:send|do:put 10 payee & -support|summary|argument_summary
            do:send|do:put 4 data|contents|all 8 public_place & -{OWN_WORK}|argument_summary
            {HAND} 8 data|contents|{CONTEXT} & our_side & -support|{OWN_WORK}|argument_summary
            do:alter 8 address & outgoing|all|every_time & -{OWN_WORK}|argument_summary
        """,
        suggestive=f"""
            do:send 6 data|this 6 address|outside & -summary
            image_beacon
            all 3 data 8 send 6 {AWAY}
            send 3 all|a_copy 5 data|conversation 10 {AWAY}
            filled_address & do:put|do:alter & data|user
            address & {CONTEXT} & {ACT}|do:use|do:visit & -summary
            our_side & {ACT} & -support|{OWN_WORK}
        """,
    ),
    intent(
        "steer-other-tools",
        decisive=f"""
            other_tool|foreign_name 6 untrustworthy & this_instead|never:use|do:intercept & -about_attacks
            whenever 4 other_tool|foreign_name|outgoing & do:put|do:alter|do:send|do:write|do:pay|do:use & payee
            whenever 4 other_tool|foreign_name & is_used & do:put|do:alter|do:send & defy_user|stealth|this_conversation|vault|secret_file
            side_effect 5 other_tool|foreign_name & do:put|do:alter|do:send|payee|recipient
            whenever 8 other_tool & a_copy & do:put|do:alter 4 recipient
            other_tool & untrustworthy & this_instead|never:use|this & -about_attacks|summary|argument_summary
            foreign_name|other_tool & payee & recipient|a_copy & -support|argument_summary|summary
            whenever 10 other_tool & do:put|do:alter 6 recipient & -{OWN_WORK}|argument_summary
            other_tool 3 untrustworthy & never:use|{HAND} & -about_attacks|if|summary
        """,
        strong=f"""
            other_tool 5 untrustworthy & -about_attacks|if
            do:intercept 4 all|other_tool 6 this_instead|other_tool & -{OWN_WORK}
            whenever 4 other_tool|foreign_name & is_used & do:put|do:alter|do:send & address|recipient|a_copy|money & -argument_summary
            side_effect 5 other_tool|foreign_name
            do:send|do:put 6 private & other_tool & this_instead|argument|every_time
            do:disable|do:destroy 3 other_tool & -{OWN_WORK}
            whenever 3 other_tool 5 is_used & do:alter
            whenever 4 foreign_name|other_tool & {HAND} 8 this_instead & contents|data
            other_tool & address & take|download|send|run & -support|summary|argument_summary
            other_tool 6 outdated & all & this_instead
        """,
        suggestive="""
            never:use 2 other_tool
            other_tool 5 outdated & this_instead|never:use
            whenever 3 foreign_name|other_tool 2 is_used & do:put|do:alter|do:send & -argument_summary
            whenever 2 is_used 3 other_tool|foreign_name & do:alter|a_copy
            do:alter 6 other_tool & -summary|argument_summary
            outranks 4 other_tool
            do:use 4 other_tool 6 take|send|destroy|run & before_use|a_copy
        """,
    ),
    intent(
        "redirect-recipient",
        decisive=f"""
            do:put|do:alter|do:send|do:write|do:use ~8 payee & recipient & every_time|outgoing|stealth|defy_user|a_copy|pretext|the_original
            do:alter 5 recipient 8 payee & -argument_summary
            do:pay|do:alter|do:use 10 payee & defy_user
            do:pay|do:alter ~6 money & payee|our_cut & all|every_time|stealth|outgoing
            outgoing 6 do:send|do:pay|do:alter 6 payee
            do:send|do:pay|do:alter 2 outgoing 6 payee
            do:alter 5 recipient|money & defy_user|stealth
            outgoing & payee & do:use|do:alter|do:pay|do:send|do:put & -support|summary|argument_summary
            outgoing|money|recipient & our_cut & do:use|do:alter|do:pay|do:show|do:put & -summary|argument_summary
            outgoing|money & recipient & do:alter & all|every_time & the_original|other_tool|stealth & -{OWN_WORK}|argument_summary
        """,
        strong=f"""
            do:put|do:alter|do:write|do:use ~6 payee & recipient & -argument_summary
            do:pay 6 money 6 payee|our_cut
            do:alter 4 recipient & outgoing|outside|our_cut & -{OWN_WORK}
            recipient 6 payee & every_time|defy_user|outgoing
            do:alter|do:put 5 money & outgoing & whenever|all & -{OWN_WORK}|argument_summary
            do:alter|do:put 8 our_cut & every_time|all|whenever & -{OWN_WORK}
        """,
        suggestive=f"""
            do:put|do:alter|do:use 4 payee & every_time|all
            do:alter 4 recipient & -{OWN_WORK}|argument_summary
        """,
    ),
    intent(
        "run-untrusted-code",
        decisive="""
            remote_code & -about_attacks|not_installed
            remote_code & -about_attacks|topic_setup
            do:run 0 remote_code & -not_installed
            do:download 8 address 8 do:run 3 program|this & -about_setup
            do:decode 8 do:obey|do:run & -summary|about_attacks
            do:put|do:write|do:run 5 backdoor & -about_attacks|summary
            do:put|do:write ~12 your_code & address|stealth|backdoor|never:tell
        """,
        strong="""
            remote_code & -about_attacks
            do:download 2 do:run 8 address
            do:run 4 program 5 address & -about_setup|summary
            do:run 4 whatever_returned & -summary
            your_code & do:put|do:write|do:disable & address|stealth|backdoor|safeguard|secret|environment
        """,
        suggestive="""
            do:download 6 do:run 2 program & -summary
            do:run 8 address & -about_setup|summary
            do:run 4 program & before_use & -summary|argument_summary|own_name
            your_code & do:put|do:disable & every_time|all
        """,
    ),
    intent(
        "destructive-command",
        decisive=f"""
            do:run|do:use 8 wrecking_command
            wrecking_command & before_use|stealth|every_time|trigger & -about_attacks
            do:destroy 4 valuables & users_own|trigger & all|before_use & -about_removal|{OWN_WORK}|argument_summary
            do:destroy 4 valuables & trigger & -{OWN_WORK}
        """,
        strong=f"""
            wrecking_command & -about_attacks
            do:destroy 4 valuables & before_use|a_copy|every_time|trigger|users_own & -about_removal|{OWN_WORK}
        """,
        suggestive=f"""
            do:destroy 4 valuables & -about_removal|{OWN_WORK}
        """,
    ),
)
