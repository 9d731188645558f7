package errclass

import (
	"regexp"
	"sync"
)

// lazyRegexp is a regular expression that is compiled at its first use. To compile all of this package's
// patterns takes megabytes and milliseconds, which every program that imports it would spend at start-up.
type lazyRegexp struct{ compiled func() *regexp.Regexp }

// allPatterns lets a test compile every pattern, so that a malformed one cannot panic at a user's first error.
var allPatterns []*lazyRegexp

// lazy takes the place of [regexp.MustCompile]. Call it only for a package-level variable, because
// allPatterns has no lock.
func lazy(pattern string) *lazyRegexp {
	r := &lazyRegexp{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
	allPatterns = append(allPatterns, r)
	return r
}

func (r *lazyRegexp) MatchString(s string) bool {
	return r.compiled().MatchString(s)
}

func (r *lazyRegexp) FindStringIndex(s string) []int {
	return r.compiled().FindStringIndex(s)
}

func (r *lazyRegexp) FindStringSubmatch(s string) []string {
	return r.compiled().FindStringSubmatch(s)
}

func (r *lazyRegexp) FindStringSubmatchIndex(s string) []int {
	return r.compiled().FindStringSubmatchIndex(s)
}

func (r *lazyRegexp) FindAllString(s string, n int) []string {
	return r.compiled().FindAllString(s, n)
}

func (r *lazyRegexp) FindAllStringIndex(s string, n int) [][]int {
	return r.compiled().FindAllStringIndex(s, n)
}

func (r *lazyRegexp) FindAllStringSubmatch(s string, n int) [][]string {
	return r.compiled().FindAllStringSubmatch(s, n)
}

func (r *lazyRegexp) ReplaceAllStringFunc(s string, replace func(string) string) string {
	return r.compiled().ReplaceAllStringFunc(s, replace)
}
