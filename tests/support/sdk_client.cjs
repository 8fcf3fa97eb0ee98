// Lists tools and makes calls with the official TypeScript SDK. The argument is JSON; see test_real_clients.py.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main({ server, calls }) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  const isUrl = typeof server === "string";
  await client.connect(isUrl ? new StreamableHTTPClientTransport(new URL(server)) : new StdioClientTransport(server));
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const outcomes = [];
  for (const [name, args, approve] of calls) {
    let form = null;
    client.setRequestHandler(ElicitRequestSchema, (request) => {
      form = request.params.message;
      return approve ? { action: "accept", content: { approve } } : { action: "decline" };
    });
    const result = await client.callTool({ name, arguments: args });
    outcomes.push([form, Boolean(result.isError), result.content[0].text]);
  }
  await client.close();
  console.log(JSON.stringify([tools, outcomes]));
}

main(JSON.parse(process.argv[2]));
