package overload

import (
	"sync"
	"time"
)

// Pace keeps accepted sends in step with the sender, once messages wait for it for over a fifth of MaxDelay.
//
// Each message that it takes then earns room for a number of new ones, which falls as the delay grows and is one at
// half of MaxDelay, where the delay therefore settles. It falls gently because the delay tells of a backlog only after
// that has been waited out: a steeper answer swings between admitting all and none.
type Pace struct {
	MaxDelay time.Duration

	mu     sync.Mutex
	behind bool
	room   float64
}

// maxRoom keeps a quiet spell from saving up for a flood.
const maxRoom = 256

// Took notes that the sender has taken messages, the last of which waited for delay.
func (p *Pace) Took(messages int, delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.behind = delay > p.MaxDelay/5; !p.behind {
		p.room = maxRoom
		return
	}
	p.room = min(p.room+float64(messages)*max(1.5-float64(delay)/float64(p.MaxDelay), 0), maxRoom)
}

func (p *Pace) hasRoom() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.behind || p.room > 0
}

func (p *Pace) use() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.room--
}
