.PHONY: run build web test lint bench

MODULES := . e2e bench

run:
	go run ./cmd/plimsoll serve --demo

build:
	go build -o bin/plimsoll ./cmd/plimsoll

%/node_modules: %/package-lock.json
	cd $* && npm ci
	touch $@

# The API's types and the built app are committed, so that building the server needs only Go.
web: web/node_modules
	cd web && npm run build

# -count=1 because Go's test cache sees neither the engine nor the binary that e2e builds.
test: web/node_modules e2e/testdata/node/node_modules
	set -e; for module in $(MODULES); do go test -C $$module -count=1 ./...; done
	cd web && npm test

lint: web/node_modules
	set -e; for module in $(MODULES) bench/peers/collector; do (cd $$module && golangci-lint run); done
	cd web && npm run lint

bench:
	go run -C bench .
	go run -C bench . -signal spans
	go run -C bench . -signal errors
