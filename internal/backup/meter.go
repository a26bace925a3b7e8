package backup

import "sync"

// Progress hears what is being done, and how many of the bytes have been copied. It is called by one goroutine at a time.
type Progress func(stage string, done, total int64)

// meter adds up the work of several goroutines.
type meter struct {
	report Progress

	mu          sync.Mutex
	stage       string
	done, total int64
}

func (m *meter) change(edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
	m.report(m.stage, min(m.done, m.total), m.total)
}

func (m *meter) begin(stage string) { m.change(func() { m.stage = stage }) }

// expect says how much is left.
func (m *meter) expect(bytes int64) { m.change(func() { m.total = m.done + bytes }) }

func (m *meter) advance(bytes int64) { m.change(func() { m.done += bytes }) }

// counter hears how many bytes pass.
type counter func(bytes int64)

func (c counter) Write(passed []byte) (int, error) {
	c(int64(len(passed)))
	return len(passed), nil
}
