package lifecycle_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse/clickhousetest"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/engine"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/lifecycle"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	os.Exit(m.Run())
}

type settings struct {
	days map[event.ProjectID]int
	err  error
}

func (s settings) Projects(context.Context) (projects []control.Project, err error) {
	for id, days := range s.days {
		projects = append(projects, control.Project{ID: id, Retention: control.Retention{LogsDays: days}})
	}
	return projects, s.err
}

type kept control.Retention

func (k kept) Projects(context.Context) ([]control.Project, error) {
	return []control.Project{{ID: 1, Retention: control.Retention(k)}}, nil
}

func TestSignalsExpireByTheirOwnSettings(t *testing.T) {
	server := clickhousetest.Start(t)
	server.Exec(t, "INSERT INTO error_events (project, minute, position) SELECT 1, now() - toIntervalDay(days), arrayJoin([0, 5, 9]) AS days")
	activity := []string{"activity_events", "activity_feed", "activity_rollups", "activity_ids"}
	for _, table := range activity { // whose months are cut by the day; project 9 is unknown to the settings
		server.Exec(t, "INSERT INTO "+table+" (project, minute) SELECT arrayJoin([1, 9]), now() - toIntervalDay(number) FROM numbers(45)")
	}
	metrics := []string{"metric_samples", "metric_series", "metric_metadata"}
	for _, table := range metrics { // project 9 shares only the partitions of odd days
		server.Exec(t, "INSERT INTO "+table+" (project, minute) SELECT arrayJoin(if(number % 2, [1, 9], [1])), now() - toIntervalDay(number) FROM numbers(8)")
	}
	err := lifecycle.NewExpiry(server.Admin, kept{MetricsDays: 4, LogsDays: 1, SpansDays: 30, ErrorsDays: 7, ActivityDays: 2}, filepath.Join(t.TempDir(), "ballast")).Once(t.Context())
	if left := server.Text(t, "SELECT arraySort(groupArray(position)) FROM error_events"); err != nil || left != "[0,5]" {
		t.Errorf("the errors of the days %s are left, with %v", left, err)
	}
	for _, table := range activity {
		if left := server.Text(t, "SELECT [countIf(project = 1), countIf(project = 9)] FROM "+table); left != "[3,45]" {
			t.Errorf("%s has %s days left", table, left)
		}
	}
	for _, table := range metrics {
		if left := server.Text(t, "SELECT [countIf(project = 1), countIf(project = 9)] FROM "+table); left != "[5,4]" {
			t.Errorf("%s has %s days left", table, left)
		}
	}
}

func TestExpiry(t *testing.T) {
	server := clickhousetest.Start(t)
	// Project 9 is unknown to the settings.
	server.Exec(t, `INSERT INTO log_events (project, retention_class, minute, position)
		SELECT row.1, 30, now() - toIntervalHour(row.2), row.2
		FROM (SELECT arrayJoin([(1, 24), (1, 71), (1, 120), (2, 120), (1, 240), (2, 240), (1, 960), (9, 960)]) AS row)`)
	const all = "[(1,24),(1,71),(1,120),(1,240),(1,960),(2,120),(2,240),(9,960)]"
	for _, round := range []struct {
		settings
		left, rewrites string
	}{
		{settings{map[event.ProjectID]int{1: 1}, errors.New("unreadable")}, all, "0"},
		{settings{days: map[event.ProjectID]int{1: 0, 2: -1}}, all, "0"},
		{settings{days: map[event.ProjectID]int{1: 3, 2: 7}}, "[(1,24),(1,71),(2,120),(9,960)]", "2"},
	} {
		err := lifecycle.NewExpiry(server.Admin, round.settings, filepath.Join(t.TempDir(), "ballast")).Once(t.Context())
		left := server.Text(t, "SELECT arraySort(groupArray((project, position))) FROM log_events")
		rewrites := server.Text(t, "SELECT count() FROM system.mutations")
		if !errors.Is(err, round.err) || left != round.left || rewrites != round.rewrites {
			t.Errorf("%v left %s after %s rewrites, with %v", round.settings, left, rewrites, err)
		}
	}
}
