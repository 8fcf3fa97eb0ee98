PYTHON ?= python3
PYTEST_ARGS ?=
UNIT_WORKERS ?= 2
# Cluster tests mostly wait, so they take more workers than there are cores.
CLUSTER_WORKERS ?= 4

BIN := .venv/bin
VENV := .venv/.installed
CRDS := mcpservers clustermcppolicies
ALONE := (exclusive or reconfigures)

.PHONY: help test test-stages test-slow lint unit cluster-test cluster-test-shared cluster-test-alone
.PHONY: generate lock demo demo-down bench eval train

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-14s%s\n", $$1, $$2 }' Makefile

test: ## Run every check but the slow tests
	@PYTHON=$(PYTHON) hack/with-cluster $(MAKE) --no-print-directory test-stages

# Lint runs while the cluster comes up, and the unit tests beside the cluster tests that run alone, which mostly wait.
test-stages: lint
	@$(MAKE) cluster-test-shared
	@$(MAKE) --jobs=2 --output-sync unit cluster-test-alone

test-slow: $(VENV) ## Run the slow tests
	$(BIN)/pytest tests/unit tests/cluster -m slow $(PYTEST_ARGS)

lint: $(VENV) ## Check style, types and layers
	$(BIN)/ruff check . hack/cluster
	$(BIN)/ruff format --check . hack/cluster
	$(BIN)/mypy
	$(BIN)/lint-imports

unit: $(VENV) ## Run the tests that need no cluster
	$(BIN)/pytest tests --ignore=tests/cluster -m "not slow" -n $(UNIT_WORKERS) --durations=5 $(PYTEST_ARGS)

cluster-test: $(VENV) ## Run the tests on a real cluster, starting one if need be
	$(BIN)/pytest tests/cluster -m "not slow" -n $(CLUSTER_WORKERS) --durations=10 $(PYTEST_ARGS)

cluster-test-shared: $(VENV)
	$(BIN)/pytest tests/cluster -m "not slow and not $(ALONE)" -n $(CLUSTER_WORKERS) --durations=5 $(PYTEST_ARGS)

cluster-test-alone: $(VENV)
	$(BIN)/pytest tests/cluster -m "not slow and $(ALONE)" --durations=5 $(PYTEST_ARGS)

generate: $(VENV) ## Regenerate the CRDs, docs/reference/checks.md and deploy/
	for crd in $(CRDS); do \
		$(BIN)/python -m tollscan.api.crd $$crd > .venv/generated && cp .venv/generated crds/$$crd.tollscan.dev.yaml || exit 1; \
	done
	cp crds/*.yaml charts/tollscan/crds/
	for crd in crds/*.yaml; do echo ---; cat $$crd; done > deploy/crd.yaml
	$(BIN)/python -m tollscan.analysis.catalogue < docs/reference/checks.md > .venv/generated
	cp .venv/generated docs/reference/checks.md
	@export PATH="$$($(BIN)/python -c 'from hack.devcluster.process import search_path; print(search_path())')"; \
	if command -v helm >/dev/null; then \
		helm template tollscan charts/tollscan --namespace tollscan-system > .venv/generated \
		&& cp .venv/generated deploy/tollscan.yaml; \
	else \
		echo "helm is not installed, so deploy/tollscan.yaml was left as it is; that matters only if the chart changed"; \
	fi

lock: | $(BIN)/uv ## Update requirements/*.txt from pyproject.toml
	hack/lock

demo: ## Scan two servers on a local cluster, and call one through its gateway
	@$(PYTHON) hack/cluster demo

demo-down: ## Stop the local cluster
	@$(PYTHON) hack/cluster down

bench: $(VENV) ## Run the benchmarks
	$(BIN)/python -m benchmarks

eval: $(VENV) ## Print the accuracy figures; EVAL_ARGS="--development --misses" while tuning
	$(BIN)/python -m evaluation $(EVAL_ARGS)

train: $(VENV) .venv/training/.installed ## Rebuild the classifier's weights
	.venv/training/bin/python -m training.classifier.train

# With pip, which takes a build of torch that the machine's own configuration offers.
.venv/training/.installed: training/requirements.txt requirements/dev.txt | $(BIN)/uv
	$(BIN)/python -m venv .venv/training
	.venv/training/bin/pip install --quiet --constraint requirements/runtime.txt -r training/requirements.txt -e .
	touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tollscan needs Python 3.11 or later")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements/dev.txt uv

$(VENV): requirements/dev.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --requirement requirements/dev.txt
	$(BIN)/uv pip install --quiet --python .venv --no-deps --no-build-isolation --editable .
	touch $@
