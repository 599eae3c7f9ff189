package cfykube

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A line of the list is a promise to outside programs: add one on purpose, and never take one away.
func TestExportedNamesAreThePromisedOnes(t *testing.T) {
	t.Parallel()
	var found []string
	for _, folder := range []string{".", "apimapping", "auth", "operations", "plugin", "plugin/protocol"} {
		paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
		require.NoError(t, err)
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			for _, name := range exportedNames(file) {
				found = append(found, file.Name.Name+"."+name)
			}
		}
	}
	slices.Sort(found)
	promised, err := os.ReadFile("testdata/exports.txt")
	require.NoError(t, err)
	require.Equal(t, strings.Fields(string(promised)), slices.Compact(found), "testdata/exports.txt")
}

func exportedNames(file *ast.File) []string {
	var names []string
	add := func(owner string, declared ...*ast.Ident) {
		for _, name := range declared {
			if name.IsExported() && (owner == "" || ast.IsExported(owner)) {
				names = append(names, owner+name.Name)
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			owner := ""
			if node.Recv != nil {
				owner = strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*") + "."
			}
			add(owner, node.Name)
		case *ast.ValueSpec:
			add("", node.Names...)
		case *ast.TypeSpec:
			add("", node.Name)
			for _, member := range membersOf(node.Type) {
				add(node.Name.Name+".", member.Names...)
			}
		default:
			return true
		}
		return false
	})
	return names
}

func membersOf(declared ast.Expr) []*ast.Field {
	switch declared := declared.(type) {
	case *ast.StructType:
		return declared.Fields.List
	case *ast.InterfaceType:
		return declared.Methods.List
	}
	return nil
}
