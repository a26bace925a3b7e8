.PHONY: run build dist web prices test test-e2e test-rest lint bench

MODULES := . sdk/activity examples/delivery e2e e2e/promql bench

run:
	go run ./cmd/plimsoll serve --demo

build:
	go build -o bin/plimsoll ./cmd/plimsoll

dist:
	deploy/dist.sh

%/node_modules: %/package-lock.json
	cd $* && npm ci
	touch $@

# The API's types and the built app are committed, so that building the server needs only Go.
web: web/node_modules
	cd web && npm run build

# To update the prices, first raise the version of @pydantic/genai-prices in e2e/testdata/node.
prices: e2e/testdata/node/node_modules
	node e2e/testdata/node/price-table.js > internal/pricing/table/prices.json
	cp $</@pydantic/genai-prices/LICENSE internal/pricing/table/LICENSE

# -count=1 because Go's test cache sees neither the engine nor the binary that e2e builds. make lint does the vetting.
GO_TEST := -count=1 -parallel 4 -timeout 20m -vet=off

# The end-to-end tests wait much of the time, so the others run beside them.
test:
	$(MAKE) --no-print-directory --keep-going --jobs=2 test-e2e test-rest

test-e2e: e2e/testdata/node/node_modules
	go test -C e2e $(GO_TEST) ./...

test-rest: web/node_modules e2e/testdata/node/node_modules
	set -e; for module in $(filter-out e2e,$(MODULES)); do go test -C $$module -p 3 $(GO_TEST) ./...; done
	cd web && MAKEFLAGS= npm test

# The peer is a list of the Collector's parts, and the linters that need types would compile them all.
lint: web/node_modules
	set -e; for module in $(MODULES); do (cd $$module && golangci-lint run); done
	cd bench/peers/collector && golangci-lint run --fast-only
	cd web && npm run lint

bench:
	go run -C bench .
	go run -C bench . -signal spans
	go run -C bench . -signal errors
	go run -C bench . -signal llm
	go run -C bench . -signal metrics
	go run -C bench . -signal alerts
	go run -C bench . -signal year
	go run -C bench . -signal shards
