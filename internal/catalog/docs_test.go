package catalog_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/disarm/disarm/internal/armid"
	"github.com/disarm/disarm/internal/catalog"
	"github.com/disarm/disarm/internal/errcode"
	"github.com/disarm/disarm/internal/spec"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/services.md, and testdata/recorded.txt")

const (
	page   = "../../docs/services.md"
	marker = "<!-- The rest is generated: go test ./internal/catalog -run Page -update -->\n"
)

func TestThePageOfServicesIsCurrent(t *testing.T) {
	data, err := os.ReadFile(page)
	require.NoError(t, err)
	introduction, got, found := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), marker)
	require.True(t, found)
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(introduction+marker+tables()), 0o600))
		return
	}
	assert.Equal(t, tables(), got, "run the test with -update")
}

func tables() string {
	var b strings.Builder
	b.WriteString("\n| Type | What is special |\n|---|---|\n")
	for _, r := range rows() {
		fmt.Fprintf(&b, "| %s: %s | %s. |\n", r.provider, strings.Join(r.types, ", "), r.text)
	}
	fmt.Fprintf(&b, "\n## Watchers and guarded types\n\n"+
		"A watcher needs the place that it sends to only until all that it watches is gone. These types are watchers:\n\n%s\n"+
		"ARM refuses to delete these guarded types while they are in use, so a failed search for users does not block them:\n\n%s",
		typesWith(catalog.Watcher), typesWith(catalog.Guarded))
	return b.String() + codeTables()
}

var decidedBy = map[errcode.Kind]string{
	errcode.Specific: "the code", errcode.Stateful: "the state in the message",
	errcode.Wrapper: "its causes", errcode.Vague: "message, causes, status",
}

// codeTables lists the codes from which package errclass takes a class.
func codeTables() string {
	var b strings.Builder
	b.WriteString("\n## Error codes\n\n" +
		"These codes decide an error's [class](errors.md). Case does not matter. Where \"Decided by\" is not \"the code\", the class is\n" +
		"only the fallback.\n\n| Decided by | Class | Codes |\n|---|---|---|\n")
	for _, r := range errcode.Common {
		fmt.Fprintf(&b, "| %s | %s | `%s` |\n", decidedBy[r.Kind], r.Class, strings.Join(slices.Sorted(slices.Values(r.Codes)), "`, `"))
	}
	b.WriteString("\nA row for a resource type overrules the table above, and also covers the types nested in that type.\n\n" +
		"| Resource type | Method | Decided by | Class | Codes |\n|---|---|---|---|---|\n")
	for _, r := range errcode.Services {
		if r.Class == "" {
			continue
		}
		kind := errcode.Specific
		if r.Vague {
			kind = errcode.Vague
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s | `%s` |\n", r.Type, cmp.Or(r.Method, "any"),
			decidedBy[kind], r.Class, strings.Join(r.Codes, "`, `"))
	}
	return b.String()
}

// row is what the page says of those types of one provider that are special in the same way.
type row struct {
	provider, text string
	types          []string
}

// describedTypes returns the entries, and an empty one for each other type that has a lasting refusal.
func describedTypes() []*catalog.Type {
	types := catalog.All()
	for _, r := range errcode.Services {
		if r.Effect == errcode.Lasting && !slices.ContainsFunc(types, func(t *catalog.Type) bool { return strings.EqualFold(t.Name, r.Type) }) {
			types = append(types, &catalog.Type{Name: r.Type})
		}
	}
	slices.SortFunc(types, func(a, b *catalog.Type) int { return strings.Compare(armid.Key(a.Name), armid.Key(b.Name)) })
	return types
}

func rows() (all []*row) {
	for _, entry := range describedTypes() {
		provider, typ, _ := strings.Cut(strings.TrimPrefix(entry.Name, "Microsoft."), "/")
		text := strings.Join(slices.Concat(before(entry), during(entry), after(entry)), ". ")
		if text == "" || typ == "" {
			continue
		}
		i := slices.IndexFunc(all, func(r *row) bool { return r.provider == provider && r.text == text })
		if i < 0 {
			i, all = len(all), append(all, &row{provider: provider, text: text})
		}
		all[i].types = append(all[i].types, "`"+typ+"`")
	}
	return all
}

// typesWith lists the types that have a trait, with one line for each provider.
func typesWith(trait catalog.Trait) string {
	var b strings.Builder
	current := ""
	for _, entry := range catalog.All() {
		if entry.Traits&trait == 0 {
			continue
		}
		provider, typ, _ := strings.Cut(entry.Name, "/")
		if provider == current {
			fmt.Fprintf(&b, ", `%s`", typ)
			continue
		}
		current = provider
		fmt.Fprintf(&b, "\n- %s: `%s`", provider, typ)
	}
	return strings.TrimPrefix(b.String(), "\n") + "\n"
}

type sentences []string

func (s *sentences) addIf(holds bool, format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); holds && !slices.Contains(*s, sentence) {
		*s = append(*s, sentence)
	}
}

// names lists the last segment of each item's path or type, once.
func names[T any](items []T, pathOf func(T) string) string {
	var all []string
	for _, item := range items {
		address, _, _ := strings.Cut(strings.TrimSuffix(pathOf(item), "/list"), "?")
		if name := "`" + path.Base(address) + "`"; !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return strings.Join(all, ", ")
}

// memberName shortens a path to the names that tell a reader something.
func memberName(path string) string {
	if !strings.HasPrefix(path, "{") && !strings.HasPrefix(path, "Microsoft.") { // names shortens a URL or a type
		path = strings.ReplaceAll(path, "/", ".")
	}
	return strings.Trim(strings.ReplaceAll(path, "properties.", ""), "*.$")
}

func itself(s string) string { return s }

func listingPath(l catalog.Listing) string { return l.Path }

func inWords(d time.Duration) string {
	return fmt.Sprintf("%.0f min", d.Minutes())
}

var actions = map[catalog.Approval]string{catalog.NeedsModify: "`ActionModify`", catalog.NeedsDiscard: "`ActionDiscard`"}

func before(t *catalog.Type) (s sentences) {
	for _, step := range t.Steps {
		when := "After a refusal"
		if step.PreventsDamage {
			when = "First"
		} else if step.Approval != catalog.NoApproval {
			when += ", with " + actions[step.Approval]
		}
		s.addIf(true, "%s: %s", when, step.Name)
	}
	s.addIf(len(t.BlockingChildren) > 0, "Is blocked by its %s", names(t.BlockingChildren, listingPath))
	s.addIf(t.Removal == catalog.DeleteFirst, "Goes before its parent")
	s.addIf(t.Approval != catalog.NoApproval, "Goes for its parent's sake only with %s", actions[t.Approval])
	s.addIf(len(t.Users) > 0, "Is blocked by users in %s", names(t.Users, listingPath))
	for _, protection := range t.Protections {
		s.addIf(true, "Stays if it %s", protection.Why)
	}
	return s
}

var occasions = map[catalog.Occasion]string{catalog.WithPurge: " with `Purge`", catalog.WithForce: " with `Force`", catalog.WithDiscard: " with `ActionDiscard`"}

func during(t *catalog.Type) (s sentences) {
	for _, p := range t.Parameters {
		value, condition := p.Value, ""
		if p.ValueAt != "" {
			value = "{" + p.ValueAt + "}"
		}
		if p.When.At != "" {
			condition = ", going by `" + strings.TrimPrefix(p.When.At, "properties.") + "`"
		}
		if p.HangsAfter > 0 {
			condition += ", after " + inWords(p.HangsAfter)
		}
		s.addIf(true, "Gets `%s=%s`%s%s", p.Name, value, occasions[p.Occasion], condition)
	}
	if t.DeleteBy != nil {
		s.addIf(true, "Is deleted by `%s %s`", t.DeleteBy.Method, path.Base(t.DeleteBy.Path))
	}
	s.addIf(t.Removal == catalog.RemoveByParentPUT, "Is removed by writing its parent")
	s.addIf(t.Removal == catalog.NoDELETE && spec.Of(armid.Key(t.Name)).Has(spec.HasDELETE), "Gets no DELETE, which would not remove it")
	for _, row := range errcode.Services {
		s.addIf(row.Effect == errcode.Lasting && strings.EqualFold(row.Type, t.Name), "Is refused for good by %s", names(row.Codes, itself))
	}
	return s
}

// withEveryCascade is a body that meets the condition of every cascade.
var withEveryCascade = map[string]any{"properties": map[string]any{"registrationEnabled": true}}

func after(t *catalog.Type) (s sentences) {
	s.addIf(t.GoneWhen.At != "", "Can still be read when it is gone")
	var owned []string
	for _, rule := range t.References {
		if rule.Direction == catalog.Owns || rule.Direction == catalog.BackAndRemoved {
			owned = append(owned, rule.Paths...)
		}
	}
	if t.Remains != nil {
		owned = append(owned, t.Remains.LostExtensions...)
	}
	if t.Hooks.Cascades != nil {
		for _, cascade := range t.Hooks.Cascades(armid.ID{}, withEveryCascade) {
			owned = append(owned, cascade.Listing.Path)
		}
	}
	s.addIf(len(owned) > 0, "Takes along %s", names(owned, memberName))
	if r := t.Remains; r != nil {
		purges := r.Purge.Path != "" || slices.ContainsFunc(t.Parameters, func(p catalog.Parameter) bool { return p.Occasion == catalog.WithPurge })
		s.addIf(!purges, "Leaves soft-deleted remains")
		s.addIf(purges, "Leaves soft-deleted remains, unless `Purge` is set")
	}
	if r := t.Release; r != nil {
		s.addIf(r.Lock == "", "Holds what it used for up to %s after its delete", inWords(r.After))
		s.addIf(r.Lock != "", "Leaves the lock `%s` for up to %s", r.Lock, inWords(r.After))
	}
	s.addIf(len(t.GoesBefore) > 0, "Is tidied before the %s that it watches", names(t.GoesBefore, itself))
	s.addIf(t.Traits&catalog.NeverTidied != 0, "Is reported once it dangles, and never tidied")
	s.addIf(len(t.PointsAt) > 0 || t.Extension != nil && t.Extension.Outlives, "Can be tidied once it dangles")
	return s
}
