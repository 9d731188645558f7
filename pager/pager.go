// Package pager reads Azure Resource Manager (ARM) lists to their end.
//
// ARM cuts a page first and filters it afterwards, so a search by name often begins with empty pages. In
// this package only a missing next link ends a list. You get the whole list or an error, and never a
// short list.
//
// [Items], [List], [ListFrom] and [Query] return iterators, which fetch one page at a time and retry a
// page that fails:
//
//	const path = "/subscriptions/0000/resourceGroups/demo/resources?api-version=2021-04-01"
//	for r, err := range pager.List[struct{ ID string }](ctx, client, path, nil) {
//		if err != nil {
//			return err // the items so far are not the whole list
//		}
//		fmt.Println(r.ID)
//	}
//
// An iterator sends nothing until you range over it, starts from the first page each time, and stops
// when you leave the loop. An error is the last thing that it yields. [All], [Find] and [One] do the
// loop for you.
//
// A page is fetched again after an error that is Busy, Throttled or Transient, and once after a 401, with a new token.
// A 404 is [errclass.NotFound] on the first page only. On a later page it is a Conflict: the link has expired, so read
// the list again. A link that repeats, an answer that is cut short and a page limit give errors of the class Failed.
package pager

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"time"

	"github.com/disarm/disarm/errclass"
	"github.com/disarm/disarm/internal/wait"
)

// Options tunes an iterator. nil, or a zero field, means the default.
type Options struct {
	// RetryFor is how long one page is retried after an error that is Busy, Throttled or Transient. A
	// Retry-After is obeyed even if it is longer. Default: 5 minutes.
	RetryFor time.Duration

	// MaxPages ends an endless list with an error. Default: 100,000.
	MaxPages int

	// MaxEmptyPages ends a list with an error after this many empty pages in a row. Default: 1,000.
	MaxEmptyPages int

	// Body makes [List] and [ListFrom] send it as JSON in a POST for each page, as Cost Management wants.
	// Default: a GET. [Items] and [Query] ignore it.
	Body any
}

const (
	defaultRetryFor      = 5 * time.Minute
	defaultMaxPages      = 100_000
	defaultMaxEmptyPages = 1000
)

func (o *Options) withDefaults() Options {
	var opts Options
	if o != nil {
		opts = *o
	}
	opts.RetryFor = wait.Or(opts.RetryFor, defaultRetryFor)
	if opts.MaxPages <= 0 {
		opts.MaxPages = defaultMaxPages
	}
	if opts.MaxEmptyPages <= 0 {
		opts.MaxEmptyPages = defaultMaxEmptyPages
	}
	return opts
}

type page[T any] struct {
	items []T
	more  bool
	link  string // of the next page, if the fetcher knows it
}

// fetcher gets the next page. After an error, it asks for the same page again.
type fetcher[T any] func(context.Context) (page[T], error)

// stream is the loop behind every iterator. It calls open at the start of each range.
func stream[T any](ctx context.Context, options *Options, open func() (fetcher[T], error)) iter.Seq2[T, error] {
	opts := options.withDefaults()
	return func(yield func(T, error) bool) {
		if err := readPages(ctx, opts, open, yield); err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

func readPages[T any](ctx context.Context, opts Options, open func() (fetcher[T], error), yield func(T, error) bool) error {
	if ctx == nil {
		return invalidf("the context is nil")
	}
	fetch, err := open()
	if err != nil {
		return err
	}
	guard := loopGuard{opts: opts, seed: maphash.MakeSeed(), links: map[uint64]struct{}{}}
	for number := 1; ; number++ {
		var p page[T]
		err := wait.RetryRead(ctx, opts.RetryFor, func(ctx context.Context) (err error) { p, err = fetch(ctx); return err })
		if err != nil {
			return pageError(number, err)
		}
		for _, item := range p.items {
			if !yield(item, nil) {
				return nil
			}
		}
		if !p.more {
			return nil
		}
		if err := guard.advance(number, len(p.items), p.link); err != nil {
			return err
		}
	}
}

// loopGuard notices a list that will never end.
type loopGuard struct {
	opts  Options
	empty int // pages in a row
	seed  maphash.Seed
	links map[uint64]struct{} // hashed, since a link can have kilobytes
}

func (p *loopGuard) advance(number, items int, link string) error {
	if link != "" {
		hash := maphash.String(p.seed, link)
		if _, seen := p.links[hash]; seen {
			return badAnswerf("page %d links to a page that was read already", number)
		}
		p.links[hash] = struct{}{}
	}
	if p.empty++; items > 0 {
		p.empty = 0
	}
	switch {
	case p.empty >= p.opts.MaxEmptyPages:
		return badAnswerf("no end after %d empty pages in a row; Options.MaxEmptyPages raises the limit", p.empty)
	case number >= p.opts.MaxPages:
		return badAnswerf("no end after %d pages; Options.MaxPages raises the limit", number)
	}
	return nil
}

// listError is an error that this package detected. Fetching the page again cannot fix it.
type listError struct {
	class errclass.Class
	text  string
	cause error
}

func (e *listError) Error() string      { return "pager: " + e.text }
func (e *listError) Unwrap() error      { return e.cause }
func (e *listError) ErrorClass() string { return string(e.class) }

// invalidf reports the caller's mistake.
func invalidf(format string, args ...any) error {
	return newListError(errclass.Invalid, format, args...)
}

// badAnswerf reports an answer that cannot be part of a whole list.
func badAnswerf(format string, args ...any) error {
	return newListError(errclass.Failed, format, args...)
}

func newListError(class errclass.Class, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &listError{class: class, text: err.Error(), cause: errors.Unwrap(err)}
}

func pageError(number int, err error) error {
	if info := errclass.Classify(err); number > 1 && info.Class == errclass.NotFound {
		// The list was there, so this is no proof of absence. The text leaves azcore's out, or
		// it would read as NotFound again once it is flattened.
		text := fmt.Sprintf("page %d is gone (%d %s), so the list must be read again", number, info.Status, info.Code)
		return &listError{class: errclass.Conflict, text: text, cause: err}
	}
	if own, ok := errors.AsType[*listError](err); ok {
		return &listError{class: own.class, text: fmt.Sprintf("page %d: %s", number, own.text), cause: own.cause}
	}
	return fmt.Errorf("pager: page %d: %w", number, err)
}
