ARG BASE_IMAGE=docker.io/library/node:22-slim
FROM ${BASE_IMAGE}
ARG NPM_CONFIG_REGISTRY
RUN npm install --global --prefix /usr/local --ignore-scripts --no-audit --no-fund --no-update-notifier \
    @modelcontextprotocol/server-memory@2026.8.31 && rm -rf /root/.npm
ENTRYPOINT ["mcp-server-memory"]
