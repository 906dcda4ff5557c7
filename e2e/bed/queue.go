package bed

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A queue hands each added object to one worker, and again after a pause if that fails.
type queue struct {
	mu      sync.Mutex
	waiting []objectKey
	wake    chan struct{}
}

func newQueue() *queue { return &queue{wake: make(chan struct{}, 1)} }

func (q *queue) add(key objectKey) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.waiting, key) {
		q.waiting = append(q.waiting, key)
	}
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) next() (key objectKey, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return key, false
	}
	key, q.waiting = q.waiting[0], q.waiting[1:]
	return key, true
}

func (q *queue) work(ctx context.Context, reconcile func(objectKey) error) {
	for ctx.Err() == nil {
		key, ok := q.next()
		if !ok {
			select {
			case <-q.wake:
			case <-ctx.Done():
			}
			continue
		}
		if err := reconcile(key); err != nil && !IsNotFound(err) {
			time.AfterFunc(250*time.Millisecond, func() { q.add(key) })
		}
	}
}

// control calls reconcile with the path and the present state of each object of a kind, whenever it changes.
func control[T any](ctx context.Context, api *client, apiVersion, plural string, reconcile func(path string, object T) error) *queue {
	q := newQueue()
	go api.watch(Path(apiVersion, plural, "", ""), func(meta objectMeta, deleted bool) {
		if !deleted {
			q.add(meta.key())
		}
	})
	go q.work(ctx, func(key objectKey) error {
		var object T
		path := Path(apiVersion, plural, key.namespace, key.name)
		if err := api.get(path, &object); err != nil {
			return err
		}
		return reconcile(path, object)
	})
	return q
}
