package redisstore

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/dialvouch/dialvouch/internal/state"
)

// tidyPatience bounds what a journey does once its outcome is known, which goes on if the caller has left.
const tidyPatience = 10 * time.Second

// crowdPatience is how long a Commit waits for those in flight that fill a limit, as UNDECIDED_LIFE in lua/holds.lua.
const crowdPatience = 2 * time.Second

// journey takes a Commit through the slots that it touches, as the comment on state.Commit lays down.
type journey struct {
	store *Store
	steps []*step // the last one decides; those before it take holds
	after []*step
	costs []int64
}

// persist travels again while all that refuses is what other Commits hold, since they may yet let go.
func (j *journey) persist(ctx context.Context, patience time.Duration) (state.Result, error) {
	start := time.Now()
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, maxRetryPause) {
		result, err := j.travel(ctx)
		if err != nil || result.Outcome != state.Limited {
			return result, err
		}
		if final := j.withoutCrowding(result.Usage); slices.ContainsFunc(final, func(u state.Usage) bool { return u.Wait > 0 }) {
			result.Usage = final
			return result, nil
		}
		if time.Since(start)+pause > patience {
			return result, nil
		}
		if err := state.Sleep(ctx, pause/2+rand.N(pause/2)); err != nil {
			return state.Result{}, err
		}
	}
}

// withoutCrowding clears the waits that undecided Commits alone cause.
func (j *journey) withoutCrowding(usage []state.Usage) []state.Usage {
	usage = slices.Clone(usage)
	for _, st := range j.steps {
		for i, place := range st.spends {
			if _, crowded := decodeUsage(st.usage[usageBytes*i:]); crowded {
				usage[place].Wait = 0
			}
		}
	}
	return usage
}

func (j *journey) travel(ctx context.Context) (state.Result, error) {
	last := len(j.steps) - 1
	for i, st := range j.steps {
		err := ctx.Err()
		if err == nil {
			err = j.store.apply(ctx, st)
			if err != nil && i == last && !changedNothing(err) {
				return state.Result{}, err
			}
		}
		if err != nil {
			// The deciding step has not run and never will. Whatever cannot be undone only refuses early.
			_ = j.turnBack(ctx, j.steps[:i], nil)
			return state.Result{}, err
		}
		if st.outcome != state.Committed {
			if err := j.turnBack(ctx, j.steps[:i], j.steps[i+1:]); err != nil {
				return state.Result{}, err
			}
			return merge(j.steps, j.costs, st.now)
		}
	}
	now := j.steps[last].now
	if err := j.finish(ctx, j.steps[:last], now); err != nil {
		return state.Result{}, err
	}
	return merge(j.steps, j.costs, now)
}

// turnBack lets go of what the taken steps hold, and learns what the unreached ones would have answered,
// since their conflicts outrank a full limit and their usage belongs in the Result.
func (j *journey) turnBack(ctx context.Context, taken, unreached []*step) error {
	if len(taken)+len(unreached) == 0 {
		return nil
	}
	tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	return inParallel(len(taken)+len(unreached), func(i int) error {
		if i < len(taken) {
			return j.settle(tidy, taken[i], "")
		}
		return j.store.look(ctx, unreached[i-len(taken)])
	})
}

// finish follows a success. Spends taken ahead become final and move to the Commit's time, where a Refund will look for them.
func (j *journey) finish(ctx context.Context, taken []*step, now time.Time) error {
	if len(taken)+len(j.after) == 0 {
		return nil
	}
	spent := slices.DeleteFunc(slices.Clone(taken), func(st *step) bool { return len(st.spends) == 0 })
	tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	return inParallel(len(spent)+len(j.after), func(i int) error {
		if i < len(spent) {
			return j.settle(tidy, spent[i], strconv.FormatInt(now.UnixMilli(), 10))
		}
		return j.store.apply(tidy, j.after[i-len(spent)])
	})
}

func (j *journey) settle(ctx context.Context, st *step, committedAt string) error {
	if len(st.receipts) == 0 {
		return nil
	}
	args := append([]string{st.packed(), committedAt}, st.receipts...)
	r, err := j.store.run(ctx, call{script: settleScript, tag: st.tag, keys: st.rows, args: args, replicated: true})
	if err != nil {
		return err
	}
	st.now, st.values = r.now, r.texts()
	return r.err
}
