package redisstore

import (
	"context"
	"slices"
	"strconv"

	"github.com/dialvouch/dialvouch/internal/state"
)

// lane is one stream of a queue with its two sorted sets; lua/jobs.lua describes them. On Cluster each partition
// has its own, so that a job is enqueued with its records. Elsewhere all use partition 0's.
type lane struct {
	queue     state.Queue
	partition state.Partition
}

func (l lane) tag() tag { return partitionTags[l.partition] }

// lanes is how many lanes a queue has.
func (s *Store) lanes() int {
	if s.cluster {
		return state.Partitions
	}
	return 1
}

func (s *Store) laneFor(queue state.Queue, p state.Partition) lane {
	return lane{queue, p % state.Partition(s.lanes())}
}

// A job's Ref is its padded stream id and its lane's digit, so that older jobs sort first.
const refShape = "00000000000000-0000000@0"

func (l lane) jobID(id string) state.JobID {
	return state.JobID{Queue: l.queue, Ref: id + "@" + l.partition.Digit()}
}

func parseJobID(job state.JobID) (l lane, id string, ok bool) {
	if len(job.Ref) != len(refShape) {
		return lane{}, "", false
	}
	p, ok := state.ParsePartition(job.Ref[len(refShape)-1])
	for i, want := range []byte(refShape[:len(refShape)-1]) {
		got := job.Ref[i]
		ok = ok && (got == want || want == '0' && '0' <= got && got <= '9')
	}
	return lane{job.Queue, p}, job.Ref[:len(refShape)-len("@0")], ok
}

type laneJobs struct {
	lane lane
	ids  []string
}

// byLane leaves out ids that no lane can have given, as jobs that are gone.
func byLane(jobs []state.JobID) []laneJobs {
	var groups []laneJobs
	for _, job := range jobs {
		l, id, ok := parseJobID(job)
		if !ok {
			continue
		}
		i := slices.IndexFunc(groups, func(group laneJobs) bool { return group.lane == l })
		if i < 0 {
			i, groups = len(groups), append(groups, laneJobs{lane: l})
		}
		groups[i].ids = append(groups[i].ids, id)
	}
	return groups
}

var leaseMilliseconds = strconv.FormatInt(state.LeaseTime.Milliseconds(), 10)

// Extend implements state.Store.
func (s *Store) Extend(ctx context.Context, jobs ...state.JobID) error {
	var calls []call
	for _, group := range byLane(jobs) {
		calls = append(calls, call{
			script: extendScript, tag: group.lane.tag(),
			keys: []string{s.laneKeys(group.lane)[scheduleKey]}, args: append([]string{leaseMilliseconds}, group.ids...),
		})
	}
	_, err := s.runAll(ctx, calls)
	return err
}

// Backlog implements state.Store.
func (s *Store) Backlog(ctx context.Context, queue state.Queue) (int, error) {
	calls := make([]call, s.lanes())
	for i := range calls {
		l := lane{queue, state.Partition(i)}
		calls[i] = call{script: backlogScript, tag: l.tag(), keys: []string{s.laneKeys(l)[expiriesKey]}}
	}
	replies, err := s.runAll(ctx, calls)
	if err != nil {
		return 0, err
	}
	var backlog int64
	for _, r := range replies {
		if backlog += r.number(); r.err != nil {
			return 0, r.err
		}
	}
	return int(backlog), nil
}
