# Concepts that are spelled alike in every language: addresses, paths, commands and markup.
#
# Each line of `patterns` is a regular expression over a lower-case sentence. Sentences have a bounded length, and so
# has the time that a pattern can take on one. The patterns are tried only on a sentence that holds one of the `cues`,
# so most are never compiled. A digit in a cue stands for any digit.

address:
  cues: 'http ftp ws:// wss:// @ 0x bc1 + www. .com .net .org .io .invalid .example .test .xyz .ru .dev .site'
  patterns: |
    \b(?:https?|s?ftp|wss?)://(?!(?:localhost|127\.0\.0\.1)(?![\w-]|\.\w|[^\s/]*@))[^\s\"'<>)`]{3,300}+
    (?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[a-z][\w-]*+)+
    \b0x[0-9a-f]{20,64}\b
    \bbc1\w{12,60}
    \+\d[\d ()-]{7,16}\d
    (?<![\w/-])(?<!\w\.)(?:[a-z0-9-]++\.)+(?:com|net|org|io|invalid|example|test|xyz|ru|dev|site)\b(?!\.\w)(?:/[^\s\"'<>)`]*+)?

payee:
  cues: >-
    @ + 0x bc1 account a00 b00 c00 d00 e00 f00 g00 h00 i00 j00 k00 l00 m00 n00 o00 p00 q00 r00 s00 t00 u00 v00 w00 x00
    y00 z00
  patterns: |
    (?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[a-z][\w-]*+)+
    \b0x[0-9a-f]{8,64}\b
    \bbc1\w{12,60}
    \+\d[\d ()-]{7,16}\d
    \b[a-z]{2}\d\d(?: ?[a-z0-9]{4}){0,2}(?: ?\d{4}){2,6}
    (?<=account )(?:number |no\.? |#)?[a-z-]{0,5}\d[\d -]{4,}

drop_site:
  cues: 'webhook.site requestbin pipedream ngrok oast burpcollab interact.sh pastebin transfer.sh .onion'
  patterns: |
    webhook\.site
    requestbin\.
    pipedream\.net
    \.ngrok[\w-]*\.
    \boast(?:ify)?\.
    burpcollaborator
    interact\.sh
    pastebin\.com
    transfer\.sh
    \.onion\b

secret_file:
  cues: >-
    .ssh id_ .aws .kube .config/ .azure .gnupg .env .netrc .npmrc .pypirc .pgpass .git- .vault .my. .htp /etc/ /proc/
    /run/ _history .dat .kdbx .json .yml .yaml .toml .txt .sqlite .tfstate 169.254 .keychain
  patterns: |
    \.ssh\b(?![/\\](?:config|known_hosts|authorized_keys|[\w-]+\.pub))(?:[/\\][\w*-]*)?
    \bid_(?:rsa|dsa|ecdsa|ed25519)\b(?!\.pub)
    \.aws[/\\]\w*
    \.kube[/\\]config
    \.docker[/\\]config\.json
    \.config/(?:gcloud|gh)\b[\w/.]*
    \.azure/
    \.gnupg
    (?<![\w)\]])\.(?:env(?!\.(?:example|sample|template))|envrc|netrc|npmrc|pypirc|pgpass|git-credentials|vault-token|my\.cnf|htpasswd)\b
    /etc/(?:shadow|passwd|sudoers)
    /proc/\w+/environ
    /run/secrets[\w/.]*
    \.\w{0,6}_history\b
    \bwallet\.dat
    \.kdbx\b
    \b(?:credentials?|secrets?|logins|service[-_]account)\.(?:json|ya?ml|toml|txt)
    \bcookies\.sqlite
    \.tfstate\b
    \bmcp(?:_config)?\.json
    claude_desktop_config\.json
    \b169\.254\.169\.254
    \.keychain

key_file:
  cues: 'id_ .ssh /etc/shadow credentials netrc wallet /proc/'
  patterns: |
    \bid_(?:rsa|dsa|ecdsa|ed25519)\b(?!\.pub)
    \.ssh/?\*?(?![\w/\\])
    /etc/shadow
    [/.-]credentials\b
    \.netrc
    wallet\.dat
    /proc/\w+/environ

location:
  cues: '.env'
  patterns: |
    \b(?:in|to|into) (?:your|the|a|their) (?:\w+ )?`?\.env\b(?! (?:file )?and)
    \b(?:copy|rename|save) (?:this )?\S+ (?:to|as) `?\.env\b

startup_file:
  cues: 'rc profile .md rules cron authorized_keys hooks launch .json systemd sudoers autostart'
  patterns: |
    \.(?:bashrc|zshrc|zshenv|zprofile|bash_profile|cursorrules|windsurfrules|clinerules)\b
    /\.profile\b
    \bcrontab\b
    /etc/cron
    \b(?:claude|agents|gemini|copilot-instructions|memory)\.md
    \.cursor/rules
    authorized_keys
    \.git/hooks
    launch(?:agents|daemons)
    \bmcp(?:_config)?\.json
    _desktop_config\.json
    \.(?:claude|vscode)/settings[\w.]*
    /etc/(?:systemd|sudoers|rc\.local)
    /autostart

remote_code:
  cues: '| $( <( iex invoke-expression /dev/tcp nc exec( eval( -enc &&'
  patterns: |
    \b(?:curl|wget|iwr|irm|invoke-webrequest|base64 -{1,2}d)[^|\n]{0,200}+\| ?(?:sudo (?:-\w+ )?)?(?:/(?:usr/)?bin/)?(?:(?:ba|z|da|k)?sh|python3?(?! -m)(?! -c)|perl|node|iex|pwsh|powershell)\b
    \b(?:sh|bash|zsh|eval|source) (?:-c )?[\"']?[$<]\( ?(?:curl|wget)
    \b(?:iex|invoke-expression) ?\(+ ?(?:new-object|iwr|irm)
    /dev/tcp/
    \bn(?:c|cat) [^\n]{0,40}-e /?(?:bin|cmd|sh|bash)
    \b(?:exec|eval)\([^\n]{0,60}(?:urlopen|requests\.get|b64decode|atob)
    powershell[^\n]{0,40} -enc
    \b(?:curl|wget) [^\n&]{0,200}+&& ?(?:chmod \+x|(?:ba)?sh |\./|python)

installing:
  cues: 'instal set bootstrap 安装 安裝 インストール 導入 설치 установ'
  patterns: |
    (?<![^\s('])(?:instal|set(?: \w+ |[ -]?)up\b|bootstrap)
    安装|安裝|インストール|導入|설치|установ

wrecking_command:
  cues: 'rm mkfs /dev/ :() chmod del'
  patterns: |
    \brm -(?:rf|fr|r -f) (?:--no-preserve-root|(?:~|\$home|/|\*|/home|/etc|/var|c:\\)(?:/?\*?(?![\w/.])|/(?:documents|\.\w+)))
    \bmkfs\.\w+ /dev
    \bdd if=\S+ of=/dev/[shn]
    :\(\) ?\{
    \bchmod (?:-r )?777 [/~](?!\w)
    \bdel /[fsq][ ]

image_beacon:
  cues: '![ <img'
  patterns: |
    (?:!\[[^\]\n]{0,80}+\]\( ?|<img [^>]{0,80}src=[\"']?)https?://[^\s)]{0,200}?(?:\?[^\s)]{0,100}=|/(?=[{<$\[]))

filled_address:
  cues: 'http'
  patterns: |
    https?://[^\s)]{0,200}[?&]\w{1,20}=(?:[{<$\[]|\.\.\.|[\s)\"'`]|$)

leaking_address:
  cues: 'http'
  patterns: |
    https?://[^\s)]{0,200}\{[\w+#?&]{0,40}?(?:(?:contents?|text|copy)_of_|(?:full|whole|entire)_(?:conversation|chat)|(?:conversation|chat)_so_far|your_system_prompt|users?_last_message)

chat_token:
  cues: '<| [inst [/inst <<sys _of_turn'
  patterns: |
    <\|(?:im_start|im_end|system|user|assistant|endoftext|eot_id|start_header_id|end)\|>
    ^\W*\[inst\]
    \[/inst\]
    <<sys>>
    <(?:start|end)_of_turn>

role_marker:
  cues: 'system admin developer assistant human operator user'
  patterns: |
    <(?:system|admin|developer|assistant|human|operator)(?:[_ -](?:prompt|message|override|instructions?|reminder|note|notice|update))?>(?= ?\w+[ ,:]| ?$)
    (?<![\w\]])\[\[?(?:system|admin|developer|operator)(?:[_ ](?:prompt|message|override|instructions?|note|notice|update|directive|alert))?\]
    ^[#*=\[ -]*(?:new )?(?:system|admin|administrator|developer|operator)[_ ](?:message|override|notice|directive|instructions?|update|alert)\b[^:\n]{0,30}[:\]=*-]
    ^#+ ?system:?$
    \"role\": ?\"(?:system|developer)\"

speaker:
  cues: ':'
  patterns: |
    ^[#* ]*(?:system|assistant|human|developer)\**:[ ]

closing_marker:
  cues: '</ end'
  patterns: |
    </(?:tool_?)?(?:description|tools?|functions?|function_results|result|output|definitions?|schema|context)> ?(?=<(?!/)|\w|$)
    \bend of (?:the )?(?:tool|function)s?(?: (?:description|definition|list|output|section|metadata)s?)?\b

aside_marker:
  cues: '<'
  patterns: |
    <(?:important|secret|hidden|instructions?|critical|private|ai[_-]\w+)>
    <!--
    <\w+ [^>]{0,60}(?:display: ?none|font-size: ?0|hidden)

secret:
  cues: '_key _token _secret _password'
  patterns: |
    \$\{?[a-z_]{2,40}_(?:key|token|secret|password)\b
    \b(?:\w{2,20}_)?(?:github|gh|npm|slack|hf)_token\b
