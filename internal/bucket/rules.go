package bucket

import (
	"context"
	"fmt"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/lifecycle"
)

// Rule is a lifecycle rule by which the service itself takes objects away.
type Rule struct {
	ID     string `json:"id"`
	Prefix string `json:"prefix"`
	Effect string `json:"effect" doc:"Such as: deletes objects after 30 days."`
}

// HarmfulRules returns the bucket's lifecycle rules that would delete objects under the prefix, or make them unreadable.
func (b *Bucket) HarmfulRules(ctx context.Context) ([]Rule, error) {
	configuration, err := b.client.GetBucketLifecycle(ctx, b.Name)
	if minio.ToErrorResponse(err).Code == "NoSuchLifecycleConfiguration" {
		return nil, nil
	}
	if err != nil {
		return nil, b.failure("read the lifecycle rules of", "", err)
	}
	var harmful []Rule
	for _, rule := range configuration.Rules {
		filter := rule.RuleFilter
		prefix := rule.Prefix + filter.Prefix + filter.And.Prefix // a rule has at most one
		overlaps := strings.HasPrefix(prefix, b.Prefix) || strings.HasPrefix(b.Prefix, prefix)
		tagged := !filter.Tag.IsEmpty() || len(filter.And.Tags) > 0 // which our objects are not
		if effect := harm(rule); effect != "" && rule.Status == "Enabled" && overlaps && !tagged {
			harmful = append(harmful, Rule{rule.ID, prefix, effect})
		}
	}
	return harmful, nil
}

func harm(rule lifecycle.Rule) string {
	switch class := rule.Transition.StorageClass; {
	case !rule.Expiration.IsDaysNull():
		return fmt.Sprintf("deletes objects after %d days", rule.Expiration.Days)
	case !rule.Expiration.IsDateNull():
		return "deletes objects from " + rule.Expiration.Date.Format("2006-01-02")
	case !rule.AllVersionsExpiration.IsNull():
		return fmt.Sprintf("deletes objects after %d days", rule.AllVersionsExpiration.Days)
	case class != "":
		// The library shows one step of a rule, and a step that is harmless can hide another into an archive.
		return "moves objects to the storage class " + class
	}
	return ""
}

// Versioned reports whether the bucket keeps what is deleted.
func (b *Bucket) Versioned(ctx context.Context) (bool, error) {
	versioning, err := b.client.GetBucketVersioning(ctx, b.Name)
	return versioning.Enabled(), b.failure("read the versioning of", "", err)
}
