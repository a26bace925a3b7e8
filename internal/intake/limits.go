package intake

import "time"

// The limits on what is sent. docs/sending.md lists them.
const (
	// MaxBodyBytes applies before and after decompression. It is the size that OTLP advises.
	MaxBodyBytes = 64 << 20
	// MaxRecords bounds what the loader must index for one request. A full body of 64-byte lines fits.
	MaxRecords = 1 << 20
	// MaxRecordBytes applies to a record, resource or scope as sent. It holds thousands of stack frames.
	MaxRecordBytes = 1 << 20
	// MaxAttributes applies to a record, resource or scope. SDKs stop at 128, so only runaway senders hit it.
	MaxAttributes = 1024
	// MaxContentAttributes applies to a span with the content of an LLM call, which may take several for each message.
	MaxContentAttributes = 32 << 10
	// MaxKeyBytes leaves room for a flattened path of Kubernetes labels, which reach 317 bytes each.
	MaxKeyBytes = 1024
	// MaxDepth is how far arrays and objects may nest. Loggers that serialize objects stop near 10.
	MaxDepth = 64
	// MaxNameBytes is where a service or environment is cut. Both are in the sort key; a DNS name fits.
	MaxNameBytes = 255
	// MaxLevelBytes is the longest text that is taken for the name of a level.
	MaxLevelBytes = 32
	// MaxSpanListItems applies to a span's events, and to its links. SDKs stop at 128.
	MaxSpanListItems = 10_000
	// MaxSpanDuration is past any real span. A longer one has a wrong end, and would swamp every sum.
	MaxSpanDuration = 365 * 24 * time.Hour
	// MaxCallBodyBytes is what is kept of an LLM call's request, and of its response: about a million tokens.
	MaxCallBodyBytes = 4 << 20
	// MaxCallErrorBytes is where the message of an LLM call's error is cut.
	MaxCallErrorBytes = 2048
	// MaxActivityMessageBytes is where the message of an activity is cut. It is a sentence for a customer.
	MaxActivityMessageBytes = 2048
	// MaxContextBytes applies to the allowed keys of an activity's context, as JSON. It keeps a customer's reads small.
	MaxContextBytes = 16 << 10
	// MaxStages is more than anyone can read in the summary of one activity.
	MaxStages = 32
	// MaxLabels applies to a series of metrics. Those of Kubernetes reach about 40.
	MaxLabels = 128
	// MaxLabelBytes applies to all names and values of a series' labels together.
	MaxLabelBytes = 64 << 10
	// MaxBuckets applies to a histogram with explicit bounds, and to a summary's quantiles. Each is a series.
	MaxBuckets = 1024
	// MaxNativeBuckets applies to a native or exponential histogram. SDKs stop at 160 on each side.
	MaxNativeBuckets = 16 << 10
	// MaxHelpBytes is where the description of a metric is cut.
	MaxHelpBytes = 2048
	// MaxClockLead is how far ahead a sender's clock may be before its times are replaced.
	MaxClockLead = 10 * time.Minute

	// A body may spell out maxGrowth times its size plus growthAllowance, counting a resource once
	// for each of its scopes and a flattened name each time it is used. Real bodies stay near 1.
	maxGrowth       = 32
	growthAllowance = 16 << 20
	// seriesGrowth multiplies both for metrics, where a histogram's labels are spelled out for each of its buckets.
	seriesGrowth = 8

	// maxListedRefusals keeps a reply small, however many records are bad.
	maxListedRefusals = 100
	// listedRefusalBytes is about what a refusal and its text hold, where a protocol needs them all.
	listedRefusalBytes = 128
)

// The limits on what the requests in flight take from the server.
const (
	memoryBudgetBytes = 256 << 20
	// maxRequestMemory holds the largest body and its frame, and is what an idle budget grants one request.
	maxRequestMemory = 176 << 20
	// memoryWait rides out a burst, and is well within the ten seconds that SDKs wait for a reply.
	memoryWait = 2 * time.Second
	// defaultReadTimeout lets the largest body arrive at about a megabyte a second.
	defaultReadTimeout = time.Minute
	// maxPooledBytes is the largest buffer that is kept for another request.
	maxPooledBytes = 8 << 20
	// retryPause is the Retry-After of a refusal whose end cannot be foreseen.
	retryPause = time.Second
)
