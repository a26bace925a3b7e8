package sourcemaps

import "time"

// The limits of an upload. docs/errors.md states them.
const (
	// Older sentry-cli needs a power of two.
	chunkBytes       = 8 << 20
	chunksPerRequest = 4
	// A chunk that does not compress grows a little under gzip, and the form has headers.
	maxRequestBytes = chunksPerRequest*chunkBytes + 1<<20
	// Requests that hold chunks in memory at once.
	maxReceiving = 4
	readTimeout  = 10 * time.Minute

	// An upload follows its chunks within minutes.
	chunkLife        = time.Hour
	maxWaitingChunks = 1024
	maxWaitingBytes  = 1 << 30

	// The maps of a very large application come to some 100 MiB zipped, and 500 unpacked.
	maxBundleBytes   = 256 << 20
	maxUnpackedBytes = 2 << 30
	maxFileBytes     = 128 << 20
	maxManifestBytes = 16 << 20
	maxBundleFiles   = 20_000
	// Code and maps shrink to a fifth or a tenth. A small bundle may be as repetitive as it likes.
	maxInflation     = 100
	freeUnpackedSize = 16 << 20

	maxURLBytes = 1024
	// Sentry's own limits for a release and a dist.
	maxReleaseBytes = 200
	maxDistBytes    = 64
	maxProjects     = 20
)

// What a project keeps, before its oldest uploads are dropped.
const (
	keptBytes   = 1 << 30
	keptBundles = 1000
	keptScripts = 500_000
)

// The limits of applying maps.
const (
	// A parsed map takes about twice the bytes of its file.
	cacheBytes = 256 << 20
	// Sentry shows as many lines on each side, and about as much of each.
	contextLines     = 5
	contextLineBytes = 200
	// Context makes an event larger than it was in the spool, so only the frames nearest to the fault get it.
	contextBytesPerEvent = 16 << 10
	// The SDKs send 50 frames at most, and few stacks cross more than a dozen files.
	maxScriptsPerEvent = 50
	maxFramesPerEvent  = 250
)
