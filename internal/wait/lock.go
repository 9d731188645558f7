package wait

import (
	"context"
	"sync"
)

// KeyedLock is a lock for each key. A key takes memory only while someone holds or waits for it. The zero
// KeyedLock is ready to use.
type KeyedLock struct {
	mu    sync.Mutex
	locks map[string]*keyLock
}

type keyLock struct {
	held  chan struct{}
	users int
}

// Lock blocks until it has the key's lock, or ctx ends. It calls onWait, which may be nil, if it has to wait.
// The returned function unlocks, and may be called more than once.
func (t *KeyedLock) Lock(ctx context.Context, key string, onWait func()) (func(), error) {
	t.mu.Lock()
	lock := t.locks[key]
	if lock == nil {
		if t.locks == nil {
			t.locks = make(map[string]*keyLock)
		}
		lock = &keyLock{held: make(chan struct{}, 1)}
		t.locks[key] = lock
	}
	lock.users++
	queued := lock.users > 1
	t.mu.Unlock()
	if queued && onWait != nil {
		onWait()
	}

	leave := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if lock.users--; lock.users == 0 {
			delete(t.locks, key)
		}
	}
	select {
	case lock.held <- struct{}{}:
		return sync.OnceFunc(func() { <-lock.held; leave() }), nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}
