package llmproxy

import "sync"

// backlog is work under way. Unlike with a WaitGroup, waiting for it ends while more keeps coming.
type backlog struct {
	mutex sync.Mutex
	group *sync.WaitGroup // of all that has begun
}

func (b *backlog) begin() (done func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.group == nil {
		b.group = new(sync.WaitGroup)
	}
	b.group.Add(1)
	return b.group.Done
}

// wait returns once the work that had begun is done.
func (b *backlog) wait() {
	b.mutex.Lock()
	earlier := b.group
	b.group = new(sync.WaitGroup)
	b.group.Add(1)
	defer b.group.Done() // so that a later wait includes the earlier work
	b.mutex.Unlock()
	if earlier != nil {
		earlier.Wait()
	}
}
