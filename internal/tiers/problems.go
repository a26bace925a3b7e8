package tiers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"sync"

	"github.com/plimsoll/plimsoll/internal/bucket"
)

// BucketProblem is something about the bucket that an operator should mend.
type BucketProblem struct {
	Code   string `json:"code" enum:"unreachable,wrong_bucket,taken_over,objects_missing,lifecycle_rule,rules_unreadable,versioned,misconfigured,moves_failing"`
	Severe bool   `json:"severe" doc:"Data is lost, at risk or unreadable."`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy"`
}

// subject is what one kind of check looks at.
type subject int

const (
	ofLink subject = iota
	ofObjects
	ofRules
	ofMoves
	subjects
)

// problems is what the latest check of each subject found.
type problems struct {
	mu    sync.Mutex
	found [subjects][]BucketProblem
}

// set logs those that have begun or ended.
func (p *problems) set(of subject, found ...BucketProblem) {
	p.mu.Lock()
	defer p.mu.Unlock()
	among := func(problems []BucketProblem, one BucketProblem) bool {
		return slices.ContainsFunc(problems, func(other BucketProblem) bool { return other.Code == one.Code })
	}
	for _, problem := range found {
		if !among(p.found[of], problem) {
			slog.Warn("a problem with the bucket", "code", problem.Code, "cause", problem.Cause, "remedy", problem.Remedy)
		}
	}
	for _, problem := range p.found[of] {
		if !among(found, problem) {
			slog.Info("a problem with the bucket has ended", "code", problem.Code)
		}
	}
	p.found[of] = found
}

func (p *problems) of(subject subject) []BucketProblem {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.found[subject]
}

func (p *problems) all() []BucketProblem {
	p.mu.Lock()
	defer p.mu.Unlock()
	return append([]BucketProblem{}, slices.Concat(p.found[:]...)...)
}

func linkProblems(folder *bucket.Bucket, failure error) []BucketProblem {
	const meanwhile = " Recent data is stored and searched meanwhile."
	taken, isTaken := errors.AsType[takenError](failure)
	switch {
	case failure == nil:
		return nil
	case isTaken:
		return []BucketProblem{{"taken_over", true,
			fmt.Sprintf("%s belongs to another copy of this data folder, or the folder was moved, so this server only reads there.", folder),
			fmt.Sprintf("If no other copy will run again, start this one with --s3-take-over %s. For a second server, restore a backup instead.", taken.claim)}}
	case errors.Is(failure, errWrongBucket):
		return []BucketProblem{{"wrong_bucket", true, fmt.Sprintf("%s is empty, but this server has moved parts to a folder of that name.", folder),
			"Give the --s3-bucket and --s3-endpoint that they were moved to, or copy the objects here." + meanwhile}}
	case errors.Is(failure, fs.ErrPermission):
		return []BucketProblem{{"unreachable", true, fmt.Sprintf("The bucket refuses this server: %v.", failure),
			"Check the key or role, its permissions, the region and this machine's clock." + meanwhile}}
	}
	return []BucketProblem{{"unreachable", true, fmt.Sprintf("The bucket cannot be used: %v.", failure),
		"Check the S3 service, the network, and the bucket's name, endpoint and region." + meanwhile}}
}

func missingProblems(folder *bucket.Bucket, lost int) []BucketProblem {
	if lost == 0 {
		return nil
	}
	return []BucketProblem{{"objects_missing", true,
		fmt.Sprintf("%d of the objects in %s are gone, so reads of their parts fail. Something other than this server deleted them.", lost, folder),
		"Remove any lifecycle rule on the prefix. Then bring the objects back from the bucket's versions, or restore a backup."}}
}

// ruleProblems returns an error if it learnt nothing.
func ruleProblems(ctx context.Context, b *bucket.Bucket) (found []BucketProblem, err error) {
	rules, err := b.HarmfulRules(ctx)
	if errors.Is(err, fs.ErrPermission) {
		found = append(found, unreadRules(b.Location, "the key may not read them"))
	} else if err != nil && !errors.Is(err, errors.ErrUnsupported) { // a service without rules
		return nil, err
	}
	for _, rule := range rules {
		found = append(found, BucketProblem{"lifecycle_rule", true,
			fmt.Sprintf("The lifecycle rule %q of the bucket %s %s. A part that loses an object, or has one archived, cannot be read.", rule.ID, b.Name, rule.Effect),
			fmt.Sprintf("Remove the rule, or narrow it to leave out %s. Plimsoll deletes objects itself when they pass retention.", b)})
	}
	if versioned, _ := b.Versioned(ctx); versioned {
		found = append(found, BucketProblem{"versioned", false,
			fmt.Sprintf("The bucket %s keeps versions, so expired and erased data stays in it, and is paid for.", b.Name),
			"Suspend its versioning, or expire noncurrent versions with a lifecycle rule, which is safe."})
	}
	return found, nil
}

func unreadRules(location bucket.Location, why string) BucketProblem {
	return BucketProblem{"rules_unreadable", false,
		fmt.Sprintf("The lifecycle rules of the bucket %s were not checked, since %s. One that expires or archives objects would destroy parts.", location.Name, why),
		"Give Plimsoll a key or role with s3:GetLifecycleConfiguration."}
}
