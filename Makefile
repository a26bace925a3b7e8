.PHONY: run build test lint bench

MODULES := . e2e bench

run:
	go run ./cmd/plimsoll serve

build:
	go build -o bin/plimsoll ./cmd/plimsoll

# -count=1 because Go's test cache sees neither the engine nor the binary that e2e builds.
test:
	set -e; for module in $(MODULES); do go test -C $$module -count=1 ./...; done

lint:
	set -e; for module in $(MODULES) bench/peers/collector; do (cd $$module && golangci-lint run); done

bench:
	go run -C bench .
