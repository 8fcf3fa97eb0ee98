# The open registry's images, behind a password.
version: 0.1
log:
  level: warn
http:
  addr: ${PRIVATE_REGISTRY}
auth:
  htpasswd:
    realm: tests
    path: ${STATE}/config/htpasswd
storage:
  filesystem:
    rootdirectory: ${CACHE}/registry
