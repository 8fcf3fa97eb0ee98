# The McpServer of docs/tutorial.md. It runs notes.py from a ConfigMap, in any image with Python and the mcp package.
apiVersion: tollscan.dev/v1alpha1
kind: McpServer
metadata:
  name: notes
spec:
  image: IMAGE
  command: [python, /server/notes.py]
  scan:
    pod:
      volumes:
        - {name: server, configMap: {name: notes-server}}
      volumeMounts:
        - {name: server, mountPath: /server}
