package tiers

import "time"

// Status says where the data is, and how moving it goes.
type Status struct {
	Embedded   bool   `json:"embedded" doc:"ClickHouse is the embedded one."`
	Bucket     string `json:"bucket" doc:"Where older parts go, as s3://NAME/PREFIX; empty without tiering."`
	AfterDays  *int   `json:"after_days" doc:"The age at which a day moves. It is null without tiering, and while everything is brought back."`
	CacheBytes int64  `json:"cache_bytes" doc:"The most that the local cache of the bucket may take."`

	Local    StoredAmount `json:"local"`
	InBucket StoredAmount `json:"in_bucket"`
	Waiting  StoredAmount `json:"waiting" doc:"What is due to move, either way."`

	Tables   []TableStatus   `json:"tables" nullable:"false"`
	LastMove *time.Time      `json:"last_move" doc:"Since the server started."`
	Problems []BucketProblem `json:"problems" nullable:"false"`

	Configuration string `json:"configuration,omitempty" doc:"The XML that a ClickHouse server needs for the bucket."`
}

// StoredAmount is an amount of data, as it is compressed.
type StoredAmount struct {
	Parts int64 `json:"parts"`
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

// TableStatus is where one table's data is.
type TableStatus struct {
	Name     string       `json:"name"`
	Signal   string       `json:"signal"`
	Moves    bool         `json:"moves" doc:"Rollups and look-up tables stay local."`
	Local    StoredAmount `json:"local"`
	InBucket StoredAmount `json:"in_bucket"`

	InBucketUntil *time.Time `json:"in_bucket_until" doc:"The end of the newest day or month that has rows in the bucket."`
}

// BucketProblem is something about the bucket that an operator should mend.
type BucketProblem struct {
	Code   string `json:"code" enum:"unreachable,wrong_bucket,taken_over,objects_missing,lifecycle_rule,rules_unreadable,versioned,misconfigured,moves_failing"`
	Severe bool   `json:"severe" doc:"Data is lost, at risk or unreadable."`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy"`
}
