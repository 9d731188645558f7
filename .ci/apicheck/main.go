// Command apicheck prints the changes between two trees of a module that could break a caller, and
// exits with 1 if there are any. .ci/apidiff runs it for each release.
//
//	apicheck old-folder new-folder ./package...
//
// The rules are those of golang.org/x/exp/apidiff. That tool's own command is not used because it
// never looks behind an alias of another package's type. It rejects a type that moves to an internal
// package and leaves an alias, which breaks no caller, and it accepts any change to the type from then on.
package main

import (
	"errors"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	if len(os.Args) < 4 {
		fmt.Fprintln(os.Stderr, "usage: apicheck old-folder new-folder ./package...")
		os.Exit(2)
	}
	changes, err := incompatibleChanges(os.Args[1], os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(2)
	}
	if len(changes) > 0 {
		fmt.Println(strings.Join(changes, "\n"))
		os.Exit(1)
	}
}

func incompatibleChanges(oldDir, newDir string, patterns []string) (changes []string, err error) {
	before, err := load(oldDir, patterns)
	if err != nil {
		return nil, err
	}
	after, err := load(newDir, patterns)
	if err != nil {
		return nil, err
	}
	for _, old := range before {
		i := slices.IndexFunc(after, func(p *types.Package) bool { return p.Path() == old.Path() })
		if i < 0 {
			changes = append(changes, old.Path()+": removed")
			continue
		}
		for _, change := range apidiff.Changes(old, after[i]).Changes {
			if !change.Compatible {
				changes = append(changes, old.Path()+": "+change.Message)
			}
		}
	}
	return changes, nil
}

// load reads the packages in one call, so that they share the types that they have in common.
func load(dir string, patterns []string) (public []*types.Package, err error) {
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, patterns...)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", dir, err)
	}
	if packages.PrintErrors(loaded) > 0 || len(loaded) == 0 {
		return nil, errors.New("cannot load the packages of " + dir)
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	for _, p := range loaded {
		adoptAliasedTypes(p.Types)
		public = append(public, p.Types)
	}
	return public, nil
}

// adoptAliasedTypes gives each internal type that a package exports through an alias the alias's name
// and package, which are all that a caller can know it by. apidiff then compares its fields and methods.
func adoptAliasedTypes(public *types.Package) {
	for _, name := range public.Scope().Names() {
		alias, ok := public.Scope().Lookup(name).(*types.TypeName)
		if !ok || !alias.Exported() || !alias.IsAlias() {
			continue
		}
		named, ok := types.Unalias(alias.Type()).(*types.Named)
		if ok && named.TypeArgs().Len() == 0 && isInternal(named.Obj().Pkg()) {
			*named.Obj() = *types.NewTypeName(alias.Pos(), public, name, named)
		}
	}
}

func isInternal(p *types.Package) bool {
	return p != nil && slices.Contains(strings.Split(p.Path(), "/"), "internal")
}
