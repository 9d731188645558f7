package disarm_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/disarm/disarm/"

// layers lists the library's packages from the bottom. Each may import only those before it.
var layers = []string{
	"internal/armid", "internal/errcode", "errclass", "internal/errtext", "internal/wait", "internal/model", "provisioning",
	"internal/jsonpath", "internal/apiversion", "internal/resend", "internal/operation", "lro", "armretry", "pager",
	"internal/sharedlist", "internal/schedule", "internal/spec", "internal/catalog", "internal/refs", "internal/ratelimit", "internal/armclient",
	"deleter/internal/timing", "deleter/internal/outcome", "deleter/internal/situation", "deleter/internal/target", "deleter/internal/snapshot",
	"deleter/internal/relation", "deleter/internal/order", "deleter/internal/keep", "deleter/internal/retry",
	"deleter/internal/api", "deleter/internal/hook", "deleter/internal/store", "deleter/internal/leftover",
	"deleter/internal/blocker", "deleter/internal/gate", "deleter/internal/planner", "deleter/internal/engine",
	"deleter", "deleter/sweep", "deleter/tfstate", "deleter/deletertest",
}

// sourceFile is a Go file that is not a test.
type sourceFile struct {
	name, dir string
	imports   []string // those of this module are given without its path
	syntax    *ast.File
}

func sourceFiles(t *testing.T) (sources []sourceFile) {
	t.Helper()
	for name, text := range files(t, ".go") {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), name, text, 0)
		require.NoError(t, err)
		file := sourceFile{name: name, dir: path.Dir(name), syntax: syntax}
		for _, spec := range syntax.Imports {
			file.imports = append(file.imports, strings.Replace(strings.Trim(spec.Path.Value, `"`), module, "./", 1))
		}
		sources = append(sources, file)
	}
	return sources
}

func TestImportsGoDownward(t *testing.T) {
	outside := regexp.MustCompile(`^([^.]+$|golang\.org/x/|github\.com/cenkalti/backoff/v4$|github\.com/Azure/azure-sdk-for-go/sdk/azcore)`)
	for _, file := range sourceFiles(t) {
		var allowed []string
		switch layer := slices.Index(layers, file.dir); {
		case layer >= 0:
			allowed = layers[:layer]
		case file.dir == "armtest":
			allowed = []string{"internal/fakearm"}
		case file.dir == "internal/fakearm": // it must not share a mistake with the library
		case file.dir == "deleter/internal/armfixture": // it is in no layer, so only tests may import it
			continue
		default:
			assert.NotRegexp(t, "^deleter/", file.dir, "add the package to layers")
			continue
		}
		for _, imported := range file.imports {
			if own, ok := strings.CutPrefix(imported, "./"); ok {
				assert.Contains(t, allowed, own, file.name)
			} else {
				assert.Regexp(t, outside, imported, file.name)
			}
		}
	}
}

// A pure package imports only other pure ones and parts of the standard library, so that it cannot reach
// net/http even indirectly.
func TestPurePackagesDoNoIO(t *testing.T) {
	pure := []string{
		"internal/armid", "internal/errcode", "internal/sharedlist", "internal/schedule", "internal/jsonpath", "internal/spec", "internal/catalog", "internal/refs",
		"deleter/internal/timing", "deleter/internal/outcome", "deleter/internal/situation", "deleter/internal/target",
		"deleter/internal/snapshot", "deleter/internal/relation", "deleter/internal/order", "deleter/internal/keep", "deleter/internal/retry",
	}
	mayAlsoImport := map[string]string{
		"deleter/internal/target": "context", // for the types of the caller's funcs
		"internal/spec":           "sync",    // to load its table once
	}
	for _, file := range sourceFiles(t) {
		if !slices.Contains(pure, file.dir) {
			continue
		}
		for _, imported := range file.imports {
			if own, ok := strings.CutPrefix(imported, "./"); ok {
				assert.Contains(t, pure, own, file.name)
			} else if imported != mayAlsoImport[file.dir] {
				assert.NotRegexp(t, `^(context|sync|os|net|net/http|.*\..*)$`, imported, file.name)
			}
		}
	}
}

// The code that plans and diagnoses reads through package store, which cannot write.
func TestOnlyTheEngineCanWrite(t *testing.T) {
	mayHoldClient := []string{"store", "engine", "armfixture"}
	for _, file := range sourceFiles(t) {
		if name, ok := strings.CutPrefix(file.dir, "deleter/internal/"); ok && !slices.Contains(mayHoldClient, name) {
			assert.NotContains(t, file.imports, "./internal/armclient", file.name)
		}
	}
}

func TestOnlyTheCatalogNamesAzureTypes(t *testing.T) {
	// tfstate's table translates Terraform's types. armid knows ARM's own scopes, and pager the address of Resource Graph.
	// resend serves packages that must not import the catalog.
	exempt := []string{"internal/catalog", "internal/errcode", "errclass", "internal/errtext", "internal/armid", "internal/resend", "pager", "deleter/tfstate"}
	for _, file := range sourceFiles(t) {
		if !slices.Contains(layers, file.dir) || slices.Contains(exempt, file.dir) {
			continue
		}
		ast.Inspect(file.syntax, func(n ast.Node) bool {
			if literal, ok := n.(*ast.BasicLit); ok {
				assert.NotContains(t, strings.ToLower(literal.Value), "microsoft.", file.name)
			}
			return true
		})
	}
}

// A program that only retries or waits should not have to load the catalog.
func TestTheSmallPackagesLieBelowTheCatalog(t *testing.T) {
	for _, name := range []string{"armretry", "lro", "pager", "provisioning", "errclass"} {
		assert.Contains(t, layers[:slices.Index(layers, "internal/catalog")], name)
	}
}
