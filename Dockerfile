# Another base needs Python 3.11 or later, with pip and venv, and libstdc++.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim

FROM ${BASE_IMAGE} AS dependencies
ARG PIP_INDEX_URL
COPY requirements/runtime.txt /opt/tollscan/requirements.txt
# The official images ship the standard library without bytecode, and a read-only root could never cache it.
RUN python -m venv --without-pip /opt/tollscan \
    && python -m pip --python /opt/tollscan/bin/python install --quiet --no-cache-dir --disable-pip-version-check \
        --no-deps --no-compile --requirement /opt/tollscan/requirements.txt \
    && python -m compileall -q -j 0 /opt/tollscan/lib \
    && python -m compileall -q -j 0 -x '/(site-packages|tests?|idlelib|lib2to3|tkinter|turtledemo)/' \
        "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

# The package is staged apart from its dependencies, so that a change of source rebuilds one small layer.
FROM dependencies AS package
ARG PIP_INDEX_URL
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
COPY requirements/build.txt /opt/build.txt
RUN python -m pip install --quiet --no-deps --target /opt/build --requirement /opt/build.txt
COPY . /src
# With no index, pip fails here if the lock file lacks a dependency: run `make lock`.
RUN PYTHONPATH=/opt/build env --chdir=/src python -m hatchling build --target wheel \
    && python -m pip --python /opt/tollscan/bin/python install --quiet --no-index --no-warn-script-location \
        --root /staged /src/dist/*.whl

FROM dependencies
ENV PATH=/opt/tollscan/bin:$PATH PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
USER 65532:65532
ENTRYPOINT ["tollscan"]
COPY --from=package /staged/ /
