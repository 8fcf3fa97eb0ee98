ARG BASE_IMAGE=docker.io/library/python:3.13-slim

FROM ${BASE_IMAGE} AS dependencies
ARG PIP_INDEX_URL
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
COPY requirements/runtime.txt requirements/build.txt /requirements/
RUN python -m venv --without-pip /opt/tollscan \
    && python -m pip --python /opt/tollscan/bin/python install -q --no-deps --no-compile -r /requirements/runtime.txt \
    && python -m compileall -q -j 0 /opt/tollscan/lib \
    && python -m pip install -q --no-deps --target /opt/build -r /requirements/build.txt

# The package is staged apart from its dependencies, so that a change of source rebuilds one small layer.
# With no index, pip fails here if the lock file lacks a dependency: run `make lock`.
FROM dependencies AS package
COPY . /src
RUN cd /src \
    && PYTHONPATH=/opt/build python -m hatchling build -t wheel \
    && python -m pip --python /opt/tollscan/bin/python install -q --no-index --root /staged dist/*.whl

FROM ${BASE_IMAGE} AS runtime
# The official images ship the standard library without bytecode, and a read-only root could never cache it.
RUN python -m compileall -q -j 0 -x '/(site-packages|tests?|idlelib|lib2to3|tkinter|turtledemo)/' \
    "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
COPY --from=dependencies /opt/tollscan /opt/tollscan
ENV PATH=/opt/tollscan/bin:$PATH PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
USER 65532:65532
ENTRYPOINT ["tollscan"]
COPY --from=package /staged/ /
