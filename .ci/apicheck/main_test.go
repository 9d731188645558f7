package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// tree writes a module with a public package, a second one that uses it, and an internal one.
func tree(t *testing.T, public, internal string) string {
	t.Helper()
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":                  {Data: []byte("module example.com/m\n\ngo 1.26\n")},
		"public/public.go":        {Data: []byte("package public\n" + public)},
		"user/user.go":            {Data: []byte("package user\nimport \"example.com/m/public\"\nfunc Use(public.Result) {}")},
		"internal/inner/inner.go": {Data: []byte("package inner\n" + internal)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestATypeBehindAnAliasIsCompared(t *testing.T) {
	const (
		definitions = `type Kind string; const Done Kind = "done"; type Result struct{ ID string; Kind Kind }; func (Result) OK() bool { return true }`
		aliases     = `import "example.com/m/internal/inner"; type Kind = inner.Kind; const Done = inner.Done; type Result = inner.Result`
	)
	releases := map[string]string{"defined in place": tree(t, definitions, ""), "an alias already": tree(t, aliases, definitions)}
	for name, c := range map[string]struct{ from, to, want string }{
		"no change":           {},
		"a new field":         {"ID string", "ID, Why string", ""},
		"a lost field":        {"ID string;", "", "Result.ID: removed"},
		"a field's type":      {"ID string", "ID int", "Result.ID: changed from string to int"},
		"a lost method":       {"OK()", "ok()", "Result.OK: removed"},
		"a constant's value":  {`"done"`, `"over"`, "Done: value changed"},
		"no more comparisons": {"ID string", "ID string; notes []string", "old is comparable, new is not"},
	} {
		changed := tree(t, aliases, strings.Replace(definitions, c.from, c.to, 1))
		for form, release := range releases {
			t.Run(form+"/"+name, func(t *testing.T) {
				changes, err := incompatibleChanges(release, changed, []string{"./public", "./user"})
				if err != nil {
					t.Fatal(err)
				}
				if got := strings.Join(changes, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		}
	}
}

func TestAPackageThatDoesNotCompileIsAnError(t *testing.T) {
	if _, err := incompatibleChanges(tree(t, "type Result int", ""), tree(t, "type Result missing", ""), []string{"./public"}); err == nil {
		t.Error("got no error")
	}
}
