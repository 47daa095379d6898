package state

import (
	"context"
	"time"
)

// Sleep waits for d in real time, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// KeepFlushing calls flush after each interval, and once more when ctx ends. Each call has two seconds, even that last one.
func KeepFlushing(ctx context.Context, interval time.Duration, flush func(context.Context)) {
	for running := true; running; {
		running = Sleep(ctx, interval) == nil
		bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		flush(bounded)
		cancel()
	}
}
