package disarm_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// go test passes if its pattern matches nothing. So once a test is renamed, a page's command would run nothing, and still
// seem to confirm its figure.
func TestCommandsInTheDocsNameTestsThatExist(t *testing.T) {
	functions := testFunctions(t)
	checked := 0
	for page, text := range files(t, ".md") {
		for _, s := range selections(text) {
			if _, err := os.Stat(strings.TrimSuffix(s.dir, "/...")); err != nil && inModuleZip() {
				continue
			}
			checked++
			assert.True(t, s.matches(t, functions), "%s: -%s %s matches nothing in %s", page, s.flag, s.pattern, s.dir)
		}
	}
	assert.Positive(t, checked)
}

func TestSelectionsOfEachFormOfCommand(t *testing.T) {
	for text, want := range map[string][]selection{
		"go test ./...": nil,
		"go test -v -run A ./lro ./pager # not -run B":        {{"lro", "run", "A"}, {"pager", "run", "A"}},
		"| `go test ./lro -run 'A$\\|B/sub'` | -run C |":      {{"lro", "run", "A$"}, {"lro", "run", "B"}},
		"X=1 go -C examples/controller test -run='(A|B)C'":    {{"examples/controller", "run", "(A|B)C"}},
		"go test ./deleter/... -run '^$' \\\n  -bench Engine": {{"deleter/...", "bench", "Engine"}},
		"<!-- go test ./lro -run A --> go test -run B":        {{"lro", "run", "A"}, {".", "run", "B"}},
	} {
		assert.Equal(t, want, selections(text), text)
	}
	functions := map[string][]string{"lro": {"TestWait", "BenchmarkPut"}}
	assert.True(t, selection{"...", "run", "Wait"}.matches(t, functions))
	assert.False(t, selection{"pager", "run", "Wait"}.matches(t, functions))
	assert.False(t, selection{"lro", "run", "Put"}.matches(t, functions))
}

// selection is what a command asks of one package: an alternative of a -run or -bench pattern, without its subtests.
type selection struct{ dir, flag, pattern string }

var (
	goTest      = regexp.MustCompile("\\bgo (?:-C (\\S+) )?test ((?:'[^'\n]*'|[^`\n#|;&>])*?)(?:-->|[`\n#|;&>]|$)")
	patternFlag = regexp.MustCompile(`(?:^| )-(run|bench)[ =](?:'([^']*)'|"([^"]*)"|(\S+))`)
	alternative = regexp.MustCompile(`(?:\([^)]*\)|[^|])+`)
)

// selections finds the go test commands in Markdown. Their paths start at the repository's root.
func selections(text string) (found []selection) {
	text = strings.NewReplacer("\\\n", " ", "\\\r\n", " ", `\|`, "|").Replace(text)
	for _, command := range goTest.FindAllStringSubmatch(text, -1) {
		dirs := slices.DeleteFunc(strings.Fields(command[2]), func(arg string) bool { return !strings.HasPrefix(arg, "./") })
		if len(dirs) == 0 {
			dirs = []string{"."}
		}
		for _, dir := range dirs {
			for _, flag := range patternFlag.FindAllStringSubmatch(command[2], -1) {
				for _, pattern := range alternative.FindAllString(flag[2]+flag[3]+flag[4], -1) {
					if pattern, _, _ = strings.Cut(pattern, "/"); pattern != "^$" { // which is meant to match nothing
						found = append(found, selection{path.Join(command[1], dir), flag[1], pattern})
					}
				}
			}
		}
	}
	return found
}

func (s selection) matches(t *testing.T, functions map[string][]string) bool {
	t.Helper()
	pattern, err := regexp.Compile(s.pattern)
	require.NoError(t, err)
	kind := regexp.MustCompile(map[string]string{"run": `^(Test|Example|Fuzz)`, "bench": `^Benchmark`}[s.flag])
	selected := func(name string) bool { return kind.MatchString(name) && pattern.MatchString(name) }
	parent, recursive := strings.CutSuffix(s.dir, "...")
	for dir, names := range functions {
		named := dir == s.dir || recursive && strings.HasPrefix(dir+"/", parent)
		if named && slices.ContainsFunc(names, selected) {
			return true
		}
	}
	return false
}

// testFunctions returns the names of the functions in test files, by folder.
func testFunctions(t *testing.T) map[string][]string {
	t.Helper()
	functions := make(map[string][]string)
	for name, text := range files(t, ".go") {
		if !strings.HasSuffix(name, "_test.go") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, decl := range syntax.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.Name != "TestMain" {
				functions[path.Dir(name)] = append(functions[path.Dir(name)], f.Name.Name)
			}
		}
	}
	return functions
}
