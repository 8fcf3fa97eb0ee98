ARG BASE_IMAGE=docker.io/library/python:3.13-slim
FROM ${BASE_IMAGE}
COPY server.py /server.py
ENTRYPOINT ["python", "/server.py"]
