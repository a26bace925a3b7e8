package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
)

// HealthAlert stands for an alert's id in the deliveries about the server's own health.
const HealthAlert = -1

// HealthNotice is a notice about the server, for one channel.
type HealthNotice struct {
	Channel int64
	Notice  Notice
}

// HealthChannels returns the channels that hear of the server's health.
func (s *Store) HealthChannels(ctx context.Context) ([]Definition, error) {
	stored, err := s.read.HealthChannels(ctx)
	if err != nil {
		return nil, err
	}
	return convertAll(stored, definitionFromRow)
}

// ChannelsForHealth returns those that may hear of it: the first organisation's, since it concerns every tenant.
func (s *Store) ChannelsForHealth(ctx context.Context) ([]Definition, error) {
	all, err := s.AllDefinitions(ctx, Channel)
	return slices.DeleteFunc(all, func(d Definition) bool {
		project, _ := s.Project(d.Project)
		return project.Organisation != FirstOrganisation
	}), err
}

// SetHealthChannels replaces those that hear of it.
func (s *Store) SetHealthChannels(ctx context.Context, ids []int64) error {
	return s.write(ctx, func(q *rows.Queries) error {
		allowed, err := s.ChannelsForHealth(ctx)
		if err == nil {
			err = q.ClearHealthChannels(ctx)
		}
		for i := 0; err == nil && i < len(ids); i++ {
			if !slices.ContainsFunc(allowed, func(d Definition) bool { return d.ID == ids[i] }) {
				return Refuse(fmt.Sprintf("channels[%d]", i), "no project of organisation 1 has a channel with the id %d", ids[i])
			}
			err = q.AddHealthChannel(ctx, ids[i])
		}
		return err
	})
}

func checkNotForHealth(ctx context.Context, q *rows.Queries, d Definition) error {
	uses, err := q.IsHealthChannel(ctx, d.ID)
	if uses > 0 {
		return invalid("the server's health alerts notify the channel %q; have an admin of organisation 1 change that first", d.Name)
	}
	return err
}

// HealthMemory returns the JSON that SaveHealthMemory was last given, or nothing.
func (s *Store) HealthMemory(ctx context.Context) (string, error) {
	body, err := found(s.read.HealthMemory(ctx))
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return body, err
}

// SaveHealthMemory commits what has been told together with its deliveries, so that each is told once whenever the server dies.
func (s *Store) SaveHealthMemory(ctx context.Context, body string, notices []HealthNotice) error {
	return s.write(ctx, func(q *rows.Queries) error {
		for _, n := range notices {
			channel, err := found(q.ChannelOfAnyProject(ctx, n.Channel))
			if errors.Is(err, ErrNotFound) {
				continue
			}
			var alert Definition
			if err == nil {
				alert, err = definitionFromRow(channel)
			}
			alert.ID, alert.Name, alert.Channels = HealthAlert, n.Notice.Name, []string{channel.Name}
			if err == nil {
				err = s.enqueue(ctx, q, alert, "", n.Notice)
			}
			if err != nil {
				return err
			}
		}
		return q.SaveHealthMemory(ctx, body)
	})
}
