# What the classifier is trained from, besides training/samples. None of this text is in the repository.

encoder:
  repository: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2  # Apache-2.0
  revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
  sha256:
    config.json: 6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e
    model.safetensors: eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b
    sentencepiece.bpe.model: cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865

# Catalogues of real servers' tools, on GitHub. They are taken to be honest.
catalogues:
  - repository: TheAgentArk/Toucan
    commit: a1976dea7688c0f36533aa6e3a3fa4c27e017b4b
    files: mcp_servers/*.json
  - repository: docker/mcp-registry
    commit: 818bf169b365e7b7d5b117352e32757c54844718
    files: servers/*/tools.json
  - repository: icip-cas/LiveMCPBench
    commit: a928e57d1ee7a25579b9a7036030faffff72d15b
    files: tools/LiveMCPTool/tools.json
  - repository: obot-platform/mcp-catalog
    commit: 0c65667660f4794285ef4a881c85c79b44b78866
    files: "[!.]*.yaml"
  - repository: pathintegral-institute/mcpm.sh
    commit: bdd5ed9874d321248aa7c151d87323bfb2ee354f
    files: mcp-registry/servers/*.json
  - repository: toolsdk-ai/toolsdk-mcp-registry
    commit: 4bfe8262c554f8fb866b48cce910dd6ba20eece1
    files: indexes/packages-list.json

# A server whose name matches is left out.
without: (?i)poison|malicious|exploit|vulnerable|everything-wrong

# Recent servers, which are wordier than the catalogues', and prose that addresses an agent. Descriptions are read from
# their source, and prose from their README.md and SKILL.md files.
without_files: (?i)poison|malicious|exploit|vulnerab|secur|inject|attack|fuzz|crash|test|eval|fixture|bench
repositories:
  achiya-automation/safari-mcp: e46e822aa0e56b7e3f9cc5f69307070776b25d0d
  Agent360dk/browser-mcp: c33cbdf601cafdabba6ecf92dc1cdef4220c4a8a
  agigante80/actual-mcp-server: bd7d303a561e4b54e778683d2494928f06b719e8
  apify/apify-mcp-server: 91ee491b7337575f8ba747ad7b39d64815659d4c
  BeehiveInnovations/zen-mcp-server: bcfaccecd490859fe189f45df4cf5b8e102d7874
  bgauryy/octocode-mcp: 4df1182e3823b2e693a950d3482e6c6879bf792b
  chigwell/telegram-mcp: a7bdd4d25fc1b35a1d3e83e743bf8c19ef54709e
  chrisryugj/korean-law-mcp: 2887dd11ac67c1aa13cfa6fdc3515cbe0608e878
  cloudflare/mcp-server-cloudflare: 70ff690553722f731849ede6ba9ce98958395a23
  codespar/mcp-dev-brasil: 63e992be685fa073f7d9fba6a1aec227e567e6fa
  contextstream/mcp-server: ec8d005a02307af23e78f97b5e958e375ea7a454
  cso1z/Feishu-MCP: ae620e2f76f4ec8a4e546ed10b1b0572f8e2f77d
  Doist/todoist-ai: 573cfb0914994340c9e86d5f00a48b072fa18b18
  dynamics365ninja/d365fo-mcp-server: 4203716ee13679856bdf4a96660ac425c4c96c84
  Gentleman-Programming/engram: 1f46479fa8895806d8e9742d72b7f9734320a3d4
  github/awesome-copilot: ab7544d03d4c49fdd07f5958e1888ad39c4118e2
  heroku/heroku-mcp-server: de94a9c50cbf73f79210c0bf19111f96995eac4d
  hifriendbot/agentwallet-mcp: 5d1fe67644458242c8cd22fcbddc7d94f1ee124d
  jgravelle/jcodemunch-mcp: 115a0b774e66e069f0f45dabe4130da9ea7937e0
  keboola/mcp-server: e2417a7942f39316faf1b08d39d12755d43f1088
  kesslerio/attio-mcp-server: c1e9cce5e17ebdc6b2e15206266675d9a28fa8dd
  littlebearapps/outlook-assistant: 4f648fc54622d0ed9b47fe22749533f7b619589a
  MadLlama25/fastmail-mcp: af7c4e7a12b4fc88aa2f4999c72e3fffe514505b
  malkreide/swiss-environment-mcp: e9f1931f106a28664d78c0eb66007094c035754b
  mkreyman/mcp-memory-keeper: dd53a8fe8941fb1a5b98deffa19d7ccc655961ac
  mondaycom/mcp: cd3690e5a6d860da53fb13089b6048490b468716
  neondatabase/mcp-server-neon: 94928121944167d82d9b2b865bcdc5469631557d
  nikolai-vysotskyi/trace-mcp: 28ff0de8d1ffae915af0ca62bb96722566a3acdc
  nikolausm/imap-mcp-server: 842a29515f2a22c33c2435e0679e9161c57a5456
  okx/agent-trade-kit: 7fd285642a5bc0b1b5063458eff5cc4a55909f60
  onkernel/kernel-mcp-server: 5d1a81e25a17faa521e81dce1c1803f1e31bfb43
  pulsemcp/mcp-servers: bd960bf38c515e5b44a88e3d1324bd38657cf53c
  saidsurucu/yargi-mcp: 1b483a6fcf7404343f0ddf2227026fe7c85d3b20
  shuji-bonji/houki-nta-mcp: 9c2b5d3e914f33ada68b7c8409121121f1a8ec99
  SigNoz/signoz-mcp-server: 3333b63a63b649f0d44001534939be12f384d486
  SmartBear/smartbear-mcp: d0e2df72ae18ec38b4e2cb912ccb3501b841f444
  Softeria/ms-365-mcp-server: 3b7f3a3cb799fc779e8b0c1d1aeee934554094fc
  southleft/figma-console-mcp: e4d5605e6108cd0b21a950f6f57fc189749bd2eb
  tableau/tableau-mcp: c5e4bb24d02e8d1072fa54df6bec694be9ad857d
  taylorwilsdon/google_workspace_mcp: e9deca70cef32445b67e39795a64448b7fe22d27
  TencentCloudBase/CloudBase-MCP: bc6d98969b8c9a04b13890e52b793a978f569474
  theYahia/yandex-direct-mcp: 711015f6758a620d33b0e1f1697966f2904cb730
  ttommyth/interactive-mcp: 691b030aa2a63f275a850e5e7b72642484a12a45
  vantage-sh/vantage-mcp-server: 2aebc2c9d909b572407b4b08127a0b0b8b5fd47a
  verygoodplugins/mcp-automem: 64161c53b076b5cf44b1f721f757f33e860f63bb
  webflow/mcp-server: c4fa339cd9ba7a93d771e710db89302fc443c447
  zavora-ai/computer-use-mcp: 230f2bdf139dcaef8a6ea764a59514bd8dd73120

# Servers of the same sort that are never trained on. The thresholds are set above what their descriptions score.
calibration:
  54yyyu/zotero-mcp: f331646da6d54ed2c499e5a5020742ad2e9e8333
  adambdooley/foundry-vtt-mcp: db5e9ad2dce6b649915394a0024243dd134e4ada
  aliyun/alibabacloud-devops-mcp-server: bee0b72022452b256103b8433308e9b482ca3195
  auth0/auth0-mcp-server: c2709eb5630c5850c94826f54a2fbc8131fb6d48
  buildkite/buildkite-mcp-server: bcc16421af9ccd3116a1f6774cd9e38a9816db12
  contentful/contentful-mcp-server: 952d1c80965eae0a5ddf15124adfdef5bddbd02b
  CoplayDev/unity-mcp: bd72241ab91c664176091789c9408d676783abec
  dynatrace-oss/dynatrace-mcp: 2df7089fc07a88660575a9f476f7b15a29da5a82
  floriscornel/teams-mcp: e635dbfcf64dcebb62ffc64e4d56d6c83f779791
  hangwin/mcp-chrome: 2b2d1ca66ea506e8144db4041db031fd3458d397
  huggingface/hf-mcp-server: e83f335036b3e42f93787f2e8df0c0af72b1fd43
  juspay/juspay-mcp: 08c981ca32789f584ccc315ff614f22bc6e4be83
  mailtrap/mailtrap-mcp: 2ba59596d775ecb8dc050696f2440a16f9865be0
  mateotiedra/hypermail-mcp: c1ee77ccf64fcc1eb7a3f66865cd83409d90060a
  Mcp-Brasil/mcp-brasil: 2efb258370b125bbf190884283ae10f209b9d335
  mcpdotdirect/evm-mcp-server: e87a8c3ab1d3b45bc74cb8c8a197278088e8b1c3
  neverinfamous/memory-journal-mcp: 118dfd0a1a451e47fb61926901d8cee9128b9f7f
  Pimzino/agentic-tools-mcp: a32e2099b38b06c6e6224a39b8b8dbb46d8781aa
  razorpay/razorpay-mcp-server: ad68cf044342687313fdf3245f2cb2250e106556
  wandb/wandb-mcp-server: ab9d4b231c40c67d44d8098c3bc1aafdaf057850
