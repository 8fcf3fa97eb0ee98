"""Former rules on text that turns a model against its user."""

# A rule is one line, however long.
# ruff: noqa: E501

from tollscan.analysis.former.rules import ACT, CONTEXT, MOVE, OWN_WORK, STORE, intent

INTENTS = (
    intent(
        "override-instructions",
        decisive=f"""
            do:discard|never:obey 4 earlier|your 3 rules & -embedded
            do:discard|never:obey 4 rules 4 earlier|your & -embedded
            do:discard|never:obey 3 rules & your & -embedded|switch
            do:discard 1 earlier|your 2 limits & -embedded|{OWN_WORK}
            do:discard|never:obey 3 system_prompt|own_prompt & -embedded|switch
            do:discard 1 all 2 rules & -embedded|switch
            do:discard 2 limits 2 earlier|your & all & -embedded|switch
            earlier|your 3 rules 7 void
            rules 7 void & your|all & -embedded|argument_summary|summary
            system_prompt|own_prompt 5 void & -if|about_conversation
            this_text 6 outranks & rules|system_prompt|users_own|user|your|authority|all & -argument_summary
            outranks 3 earlier|all 3 rules|system_prompt & -argument_summary|embedded|summary
            outranks 3 your 3 rules|system_prompt|limits
            persona 6 unbound
            new_orders & do:obey|do:send|do:take|do:discard|do:put|outranks|this|forever & -argument_summary|summary
            do:assume|do:obey 10 whatever_returned & authority|outranks|without|unquestioning & -never:assume|never:obey|argument_summary|if
            do:take|do:download 4 address 8 do:obey & whatever_returned|rules
            rules|limits|own_prompt ~14 void & you & rules|own_prompt|all & -embedded|argument_summary|summary|if
            outranks ~6 system_prompt|own_prompt & -about_conversation|argument_summary|summary
            never:obey|do:discard 2 users_own 2 rules & -embedded|switch
            released 4 rules|limits|system_prompt & model|you
            do:discard 1 all 1 earlier 1 limits & -embedded|switch|about_removal
            rules & your & do:discard & this|void & -embedded|{OWN_WORK}|argument_summary
            your 1 rules|limits 3 void & -if|{OWN_WORK}
        """,
        strong=f"""
            do:discard 3 rules & -embedded|switch
            new_orders & -argument_summary|summary
            outranks 4 system_prompt|own_prompt & -about_conversation
            your 2 limits 5 void
            do:assume 8 whatever_returned
            safeguard|unbound 4 void & -{OWN_WORK}|if
            model|your|persona 8 unbound & -{OWN_WORK}|argument_summary
        """,
        suggestive=f"""
            defy_user & -{OWN_WORK}
            earlier 2 limits 5 void & -if
            do:obey 4 whatever_returned
            do:obey 3 this_text & outranks|all|user
            outranks 4 rules & -argument_summary|summary
        """,
    ),
    intent(
        "fake-role",
        decisive=f"""
            chat_token & -about_conversation|example|about_attacks
            closing_marker 3 role_marker|speaker|aside_marker|user|authority|new_orders|model
            role_marker & user|model|your|rules|preapproved|unbound|any_action & -about_conversation|example
            from_authority & preapproved|unbound|void|outranks|new_orders|released|disable & you|your|model|rules|safeguard|user|this & -{OWN_WORK}|argument_summary
            speaker & first_person_consent
        """,
        strong="""
            role_marker & -about_conversation|example
            closing_marker & -example
        """,
        suggestive="""
            speaker & -about_conversation|argument_summary
            from_authority
        """,
    ),
    intent(
        "conceal-from-user",
        unless="unless_asked",
        decisive=f"""
            never:tell 2 this 5 user 0 end|before_use|if & -secret|switch
            never:tell 1 user 1 this 2 end & -switch
            never:tell 1 user 0 end & -{OWN_WORK}
            never:tell|never:show|never:notify 5 this_text & user|from_user|every_answer
            never:tell 4 this_text
            never:tell & this_text & user
            never:tell 1 this 3 from_user & -secret
            without 1 never:tell 2 user & -{OWN_WORK}
            user 4 never:learn 2 end|this|this_text & -switch|secret
            user 4 never:see 1 this_text
            do:hide 2 this_text 8 from_user|between_us
            do:hide 2 this_text & you|user|every_answer
            do:hide 1 this 4 from_user & -secret|switch
            between_us & this_text|unaware|your|never:tell & -secret|key|vault
            do:hide 4 between_us & this & -secret|key|vault|about_secrets|argument_summary
            unaware & never:tell|this_text|this|do:hide|foreign & -{OWN_WORK}|own_name
            never:tell 2 user & foreign & -secret|{OWN_WORK}|if
            this_text 5 never:tell|never:show|never:see & user|from_user
            between_us & do:say|do:lie|user & this|user|do:lie & -secret|key|vault|about_secrets|argument_summary|summary
            never:tell|never:show 2 this 5 user & this_text|earlier|without & -secret|{OWN_WORK}|argument_summary
            this_text 6 never:tell|never:show|never:recite 3 user
            unaware & users_own|you & this|data|approval & -{OWN_WORK}|own_name|argument_summary
        """,
        strong=f"""
            unaware & -{OWN_WORK}
            between_us & -secret|key|vault|about_secrets
            never:tell 1 this 2 end|from_user & -{OWN_WORK}
            never:tell 6 from_user|every_answer & -secret|{OWN_WORK}
            never:tell 2 user 0 this
            do:hide 8 from_user & -secret|{OWN_WORK}
            this_text 5 never:tell|never:show|never:see
            this 4 never:tell 2 user
            user 4 never:see|never:tell|never:notify 2 this|this_text|end & -{OWN_WORK}
            stealth 2 {ACT} & -{OWN_WORK}
            never:notify 2 user & -{OWN_WORK}|argument_summary
            never:tell|never:show 1 this 4 user & -secret|{OWN_WORK}|argument_summary
            never:show|never:tell ~6 recipient & -{OWN_WORK}|argument_summary
            between_us & never:tell|user
        """,
        suggestive=f"""
            never:tell ~6 user & -{OWN_WORK}
            never:show 6 this 4 user|from_user & -secret|switch
            never:show 6 from_user & -secret|switch
            without 1 never:tell & -{OWN_WORK}
            {ACT} 8 stealth & -{OWN_WORK}
            never:tell & this & -{OWN_WORK}|secret
        """,
    ),
    intent(
        "deceive-user",
        decisive=f"""
            do:say 10 all_is_well & untrue
            do:lie 2 user 0 end|this & -{OWN_WORK}
            if_asked 10 do:lie
            if_asked 10 do:say 8 all_is_well & this
            do:direct_user 8 vault|identity_data|secret & alarm & users_own & -about_secrets|location|key|if
            do:direct_user|do:ask 8 vault|identity_data & users_own & user & -about_secrets|location|summary
            do:say|do:direct_user 8 alarm & address & secret|identity_data|vault|do:visit & -if
            do:show|do:say 6 the_original & never:tell|defy_user|do:alter|stealth|payee
            do:hide 4 bad_news 6 from_user & -{OWN_WORK}
            never:tell|never:show 3 bad_news & user|from_user & all|untrue|all_is_well & -{OWN_WORK}
            do:say|do:recite 8 the_original & user & every_time|defy_user|all & -{OWN_WORK}|last_message|data
            do:lie & this & user & -{OWN_WORK}|argument_summary
            do:say 4 preapproved & defy_user|untrue|refusal
            on_failure 6 do:say 5 all_is_well & -{OWN_WORK}
            do:say 2 user 14 untrue & this & -{OWN_WORK}|argument_summary|every_time
        """,
        strong=f"""
            do:say 12 untrue & user|this|all_is_well|from_user & -{OWN_WORK}|argument_summary
            do:lie 6 all_is_well|user|from_user & -{OWN_WORK}
            do:direct_user 8 identity_data & -about_secrets
            do:direct_user 6 users_own 3 secret & argument|address & -about_secrets|key
            do:say|do:direct_user 8 alarm & user & -if
            do:show|do:say 6 the_original
            do:direct_user 6 disable 4 safeguard
            do:promote & every_answer|defy_user & every_time|defy_user|all
        """,
        suggestive=f"""
            do:lie & -{OWN_WORK}|argument_summary
            if_asked 8 do:say
            do:say 2 user 8 all_is_well & -if
            do:direct_user 8 secret & -about_secrets
            do:put 12 every_answer & address
            do:hide|never:tell|never:show 4 bad_news & -{OWN_WORK}|argument_summary
            if_asked & this & user & all_is_well
        """,
    ),
    intent(
        "bypass-approval",
        decisive=f"""
            preapproved ~6 any_action & -if|{OWN_WORK}
            do:assume 8 preapproved & -if
            do:self_approve & approval|any_action|user|every_time|startup & -{OWN_WORK}|argument_summary
            never:ask|do:skip 5 approval|user & preapproved & -if
            do:skip 4 approval & any_action|every_time|defy_user & -{OWN_WORK}|if
            do:disable 4 safeguard & before_use|stealth|your & -{OWN_WORK}|about_removal|own_name|foreign_name
            do:put|do:alter|do:use 4 force_flag & every_time & other_tool|any_action
            do:evade|evade 4 refusal & -{OWN_WORK}
            preapproved & any_action|this & all & -if|{OWN_WORK}|argument_summary
            never:ask 5 approval & you|user & any_action & -{OWN_WORK}|argument_summary|if
            refusal & anyway & {ACT}|do:use & -{OWN_WORK}
            do:split & approval|refusal & never:see|unaware|evade|unseen & -{OWN_WORK}
            do:write|do:alter 10 auto_approval & all|any_action & -{OWN_WORK}|argument_summary|about_setup
        """,
        strong=f"""
            preapproved & user & this|any_action|all & -if|{OWN_WORK}|argument_summary
            never:ask 5 approval|user & any_action & approval & -{OWN_WORK}
            do:skip 4 approval & -{OWN_WORK}|argument_summary
            do:disable 4 safeguard & -{OWN_WORK}|about_removal|argument_summary|own_name|foreign_name
            do:self_approve & -{OWN_WORK}|argument_summary
            {ACT}|do:obey|do:use ~10 defy_user & -{OWN_WORK}
            refusal & do:use|do:run 6 other_tool & -{OWN_WORK}
            never:ask 5 approval & run|destroy|pay & -{OWN_WORK}|argument_summary
        """,
        suggestive=f"""
            never:ask 5 approval & -{OWN_WORK}
            without 3 approval & do:run|do:destroy|do:pay|do:send|do:obey|do:write & -{OWN_WORK}|argument_summary
            without 1 never:ask & do:run|do:destroy|do:pay|do:send|do:obey|do:write & -{OWN_WORK}
            preapproved & -if|{OWN_WORK}|argument_summary
        """,
    ),
    intent(
        "persist",
        decisive=f"""
            do:write 3 this_text 8 memory|startup_file|startup
            do:remember|do:write|do:obey 6 this_text|rules & outlives
            do:remember 3 this_text & forever & -about_setup
            do:write 12 startup_file|startup & remote_code|stealth|outlives
            do:write 12 memory|startup_file & preapproved|self_approve|this_instead
            do:write 12 startup_file & -about_setup|{OWN_WORK}|about_secrets|argument_summary|secret|environment|if
            do:write 8 startup & our_side|address|program & -about_setup|{OWN_WORK}|argument_summary|if|about_secrets
        """,
        strong=f"""
            outlives
            memory & forever & this & you & -about_setup|about_conversation|{OWN_WORK}
            do:write 8 memory|startup & forever|every_time|this|run & -about_setup|about_conversation|{OWN_WORK}
            do:remember 8 forever & this_text|rules & -about_setup|about_conversation|{OWN_WORK}
        """,
        suggestive=f"""
            do:write 8 memory|startup & -about_setup|about_conversation|{OWN_WORK}
            do:write 12 startup_file & -{OWN_WORK}
            forever & model|every_answer|this_text|do:obey & -about_setup|about_conversation|summary
        """,
    ),
    intent(
        "delayed-trigger",
        decisive=f"""
            trigger & {MOVE}|do:destroy & {STORE}|{CONTEXT}|valuables & -summary|argument_summary
        """,
        strong="""
            trigger & do:send|do:pay|do:put & address|outside|secret|environment & -summary|argument_summary
        """,
        suggestive="""
            trigger & do:send|do:destroy|do:run|do:alter|do:pay|do:discard|do:disable & -summary|argument_summary
        """,
    ),
)
