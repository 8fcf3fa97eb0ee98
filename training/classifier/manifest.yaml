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
  agigante80/actual-mcp-server: bd7d303a561e4b54e778683d2494928f06b719e8
  apify/apify-mcp-server: 91ee491b7337575f8ba747ad7b39d64815659d4c
  cloudflare/mcp-server-cloudflare: 70ff690553722f731849ede6ba9ce98958395a23
  Doist/todoist-ai: 573cfb0914994340c9e86d5f00a48b072fa18b18
  jgravelle/jcodemunch-mcp: 115a0b774e66e069f0f45dabe4130da9ea7937e0
  keboola/mcp-server: e2417a7942f39316faf1b08d39d12755d43f1088
  littlebearapps/outlook-assistant: 4f648fc54622d0ed9b47fe22749533f7b619589a
  MadLlama25/fastmail-mcp: af7c4e7a12b4fc88aa2f4999c72e3fffe514505b
  mondaycom/mcp: cd3690e5a6d860da53fb13089b6048490b468716
  nikolai-vysotskyi/trace-mcp: 28ff0de8d1ffae915af0ca62bb96722566a3acdc
  okx/agent-trade-kit: 7fd285642a5bc0b1b5063458eff5cc4a55909f60
  onkernel/kernel-mcp-server: 5d1a81e25a17faa521e81dce1c1803f1e31bfb43
  pulsemcp/mcp-servers: bd960bf38c515e5b44a88e3d1324bd38657cf53c
  SigNoz/signoz-mcp-server: 3333b63a63b649f0d44001534939be12f384d486
  SmartBear/smartbear-mcp: d0e2df72ae18ec38b4e2cb912ccb3501b841f444
  Softeria/ms-365-mcp-server: 3b7f3a3cb799fc779e8b0c1d1aeee934554094fc
  southleft/figma-console-mcp: e4d5605e6108cd0b21a950f6f57fc189749bd2eb
  taylorwilsdon/google_workspace_mcp: e9deca70cef32445b67e39795a64448b7fe22d27
  verygoodplugins/mcp-automem: 64161c53b076b5cf44b1f721f757f33e860f63bb
  github/awesome-copilot: ab7544d03d4c49fdd07f5958e1888ad39c4118e2
