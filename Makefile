TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
BINARY := $(TARGET_DIR)/debug/hookyard
PYTHON_VENV := $(TARGET_DIR)/python
NODE_TESTS := tests/node

.PHONY: run test test-citus clients chaos bench lint generate build ensure-postgres generate-example-types

# Starts a development server with an embedded Postgres.
run: ensure-postgres build
	"$(BINARY)" dev

# Runs the Rust tests, then the portal's browser tests.
test: ensure-postgres build $(NODE_TESTS)/node_modules
	PATH="$$PATH:/usr/sbin" scripts/ensure-program pgbouncer
	cargo test --locked --all-targets
	scripts/ensure-program chromium
	npm --prefix $(NODE_TESTS) run test:browser

# Runs the end-to-end tests on a Citus coordinator with two workers. The extension must be installed.
test-citus: ensure-postgres
	TEST_CITUS=1 cargo test --locked --test end_to_end -- --include-ignored --skip long_run

# Runs third-party clients and examples/ against a live server.
clients: ensure-postgres build $(NODE_TESTS)/node_modules generate-example-types $(PYTHON_VENV)
	npm --prefix $(NODE_TESTS) run test:clients

# Runs the long fault-injection test. SEED=n selects a different sequence of faults, and TEST_CITUS=1 Citus.
chaos: ensure-postgres
	cargo test --locked --release --test end_to_end -- --ignored --nocapture chaos::long_run_loses_no_event

# Runs the load benchmark. CASES="deliver calls" selects a subset of the cases.
bench: ensure-postgres
	cargo bench --locked --bench load -- $(CASES)

# Checks formatting, lints and types in every language.
lint: $(NODE_TESTS)/node_modules generate-example-types $(PYTHON_VENV)
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	scripts/ensure-program promtool prometheus
	promtool test rules monitoring/alerts_test.yml
	shellcheck .ci/run scripts/* examples/check-contract
	npm --prefix $(NODE_TESTS) run lint
	npm --prefix $(NODE_TESTS) run typecheck
	npm --prefix examples run typecheck
	$(PYTHON_VENV)/bin/ruff check --no-cache $(NODE_TESTS)/clients examples/publisher.py
	$(PYTHON_VENV)/bin/mypy --strict --cache-dir $(TARGET_DIR)/mypy $(NODE_TESTS)/clients examples/publisher.py

# Regenerates .sqlx/ and schema.graphql. Run it after changing a SQL query or a GraphQL type.
generate: ensure-postgres
	scripts/prepare-queries
	$(MAKE) build
	"$(BINARY)" schema print > schema.graphql

# Builds all targets, so that `run` and `test` share the same compiled dependencies.
build:
	cargo build --locked --all-targets

ensure-postgres:
	@scripts/ensure-postgres

generate-example-types: examples/node_modules $(PYTHON_VENV)
	npm --prefix examples run generate
	cd examples && $(abspath $(PYTHON_VENV))/bin/datamodel-codegen

%/node_modules: %/package-lock.json
	npm --prefix $* ci
	touch $@

$(PYTHON_VENV): $(NODE_TESTS)/clients/requirements.txt examples/requirements.txt
	python3 -m venv $@
	$@/bin/pip install --quiet $(addprefix --requirement ,$^)
	touch $@
