package redisstore

import (
	"context"
	"sync"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/dialvouch/dialvouch/internal/state"
)

const (
	// blockTime bounds how long a blocking read can stay with a master that has been replaced.
	blockTime = time.Second
	// troublePause separates looks at a lane that cannot be watched.
	troublePause = 50 * time.Millisecond
	// fakeClockTick is how soon a waiting Lease notices that a test has moved the clock.
	fakeClockTick = 5 * time.Millisecond
)

// bell tells a queue's waiting Lease calls of new jobs. They share one blocking read for each lane,
// which outlives them, because cancelling it would cost its connection.
type bell struct {
	mu      sync.Mutex
	rung    chan struct{}
	waiting int
	watched [state.Partitions]bool
}

func (s *Store) bellOf(queue state.Queue) *bell {
	s.bellsMu.Lock()
	defer s.bellsMu.Unlock()
	if s.bells[queue] == nil {
		s.bells[queue] = &bell{rung: make(chan struct{})}
	}
	return s.bells[queue]
}

// listen gives a channel that the next ring closes. Call it before looking for jobs, so as to miss none.
func (b *bell) listen() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rung
}

// awaitWork reports whether, within patience, there is reason to look at idle lanes again.
func (s *Store) awaitWork(ctx context.Context, b *bell, rung <-chan struct{}, views []laneView, patience time.Duration) bool {
	if patience <= 0 {
		return false
	}
	defer s.watch(b, views)()
	var soonest time.Time
	var retry <-chan time.Time
	for _, view := range views {
		if view.migrating {
			retry = time.After(troublePause)
		}
		if !view.soonest.IsZero() && (soonest.IsZero() || view.soonest.Before(soonest)) {
			soonest = view.soonest
		}
	}
	expired := time.After(patience)
	for {
		var due <-chan time.Time
		if !soonest.IsZero() {
			left := soonest.Sub(s.localNow())
			if left <= 0 {
				return true
			}
			if s.fakeNow != nil {
				left = fakeClockTick
			}
			due = time.After(left)
		}
		select {
		case <-due:
		case <-rung:
			return true
		case <-retry:
			return true
		case <-s.open.Done():
			return true // and the look fails
		case <-expired:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// watch keeps the lanes watched until leave is called.
func (s *Store) watch(b *bell, views []laneView) (leave func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting++
	for _, view := range views {
		if !view.migrating && !b.watched[view.partition] {
			b.watched[view.partition] = true
			go s.watchLane(b, view.lane, view.cursor)
		}
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting--
	}
}

// watchLane rings once the lane has a job after cursor, or cannot be read. It gives up when nobody waits.
func (s *Store) watchLane(b *bell, l lane, cursor string) {
	for watching := true; watching; {
		ctx, cancel := context.WithTimeout(s.open, blockTime+lanePatience)
		read := s.client.B().Xread().Count(1).Block(blockTime.Milliseconds()).Streams().Key(s.laneKeys(l)[streamKey]).Id(cursor)
		err := s.client.Do(ctx, read.Build()).Error()
		cancel()
		quiet := valkey.IsValkeyNil(err)
		if err != nil && !quiet {
			_ = state.Sleep(s.open, troublePause) // Lease reports the trouble if it lasts
		}

		b.mu.Lock()
		watching = quiet && b.waiting > 0
		b.watched[l.partition] = watching
		if !quiet {
			close(b.rung)
			b.rung = make(chan struct{})
		}
		b.mu.Unlock()
	}
}
