package compat

import (
	"fmt"
	"go/doc"
	"go/types"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/howdah/howdah/internal/gobuild"
)

// loadLibrary loads the packages that users can import, but for the examples.
var loadLibrary = sync.OnceValues(func() ([]*packages.Package, error) {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName}, gobuild.Module+"/...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, p := range all {
		if path := p.PkgPath + "/"; p.Name != "main" && !strings.Contains(path, "/internal/") && !strings.Contains(path, "/examples/") {
			paths = append(paths, p.PkgPath)
		}
	}
	env := append(os.Environ(), "CGO_ENABLED=0") // As jobs are built, so that nothing is compiled twice.
	return packages.Load(&packages.Config{Mode: packages.LoadSyntax, Env: env}, paths...)
})

func library(t *testing.T) []*packages.Package {
	loaded, err := loadLibrary()
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the packages do not load: ", err)
	}
	return loaded
}

func TestAPIListing(t *testing.T) {
	var lines []string
	for _, p := range library(t) {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() && !takesInternalType(object) {
				for _, line := range describe(object) {
					lines = append(lines, shortPath(p.Types)+": "+line)
					if strings.Contains(line, "internal/") {
						t.Errorf("%s shows users an internal type: %s", p.PkgPath, line)
					}
				}
			}
		}
	}
	CheckListing(t, "testdata/api.txt", lines)
}

func TestExportedNamesAreDocumented(t *testing.T) {
	for _, p := range library(t) {
		docs, err := doc.NewFromFiles(p.Fset, p.Syntax, p.PkgPath)
		if err != nil {
			t.Fatal(err)
		}
		comments := map[string]string{"the package": docs.Doc}
		note := func(values []*doc.Value, funcs []*doc.Func) {
			for _, v := range values {
				if len(v.Names) == 1 { // The names in a group may each have their own comment.
					comments[v.Names[0]] = v.Doc
				}
			}
			for _, f := range funcs {
				if f.Name != "Error" && f.Name != "Unwrap" {
					comments[f.Recv+" "+f.Name] = f.Doc
				}
			}
		}
		note(append(docs.Consts, docs.Vars...), docs.Funcs)
		for _, typ := range docs.Types {
			comments[typ.Name] = typ.Doc
			note(append(typ.Consts, typ.Vars...), append(typ.Funcs, typ.Methods...))
		}
		for name, comment := range comments {
			if comment == "" {
				t.Errorf("%s: %s has no doc comment", p.PkgPath, name)
			}
		}
	}
}

// takesInternalType finds the functions that only our own packages can call, which are no promise.
func takesInternalType(object types.Object) bool {
	if function, ok := object.(*types.Func); ok {
		for parameter := range function.Signature().Params().Variables() {
			if strings.HasPrefix(parameter.Type().String(), gobuild.Module+"/internal/") {
				return true
			}
		}
	}
	return false
}

func shortPath(p *types.Package) string { return strings.TrimPrefix(p.Path(), gobuild.Module+"/") }

// describe gives a line for each thing about object that a program can rely on. A compatible change
// only adds lines, so an interface, which a new method would break, has a single one.
func describe(object types.Object) []string {
	p := printer{object.Pkg()}
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", object.Name(), p.text(object.Type()), object.Val().ExactString())}
	case *types.Func:
		return []string{"func " + object.Name() + p.signature(object.Signature())}
	case *types.TypeName:
		if named, ok := object.Type().(*types.Named); ok {
			return p.named(named)
		}
		return []string{"type " + object.Name() + " = " + p.text(types.Unalias(object.Type()))}
	}
	return []string{"var " + object.Name() + " " + p.text(object.Type())}
}

type printer struct{ home *types.Package }

func (p printer) text(typ types.Type) string {
	if signature, ok := typ.(*types.Signature); ok {
		return "func" + p.signature(signature)
	}
	return types.TypeString(typ, func(other *types.Package) string {
		if other == p.home {
			return ""
		}
		return shortPath(other)
	})
}

// signature leaves out the names of parameters, which are free to change.
func (p printer) signature(s *types.Signature) string {
	list := func(tuple *types.Tuple, variadic bool) string {
		var texts []string
		for v := range tuple.Variables() {
			texts = append(texts, p.text(v.Type()))
		}
		if last := len(texts) - 1; variadic {
			texts[last] = "..." + strings.TrimPrefix(texts[last], "[]")
		}
		return "(" + strings.Join(texts, ", ") + ")"
	}
	var parameters []string
	for parameter := range s.TypeParams().TypeParams() {
		parameters = append(parameters, parameter.Obj().Name()+" "+p.text(parameter.Constraint()))
	}
	text := list(s.Params(), s.Variadic()) + strings.TrimSuffix(" "+list(s.Results(), false), " ()")
	if parameters != nil {
		return "[" + strings.Join(parameters, ", ") + "]" + text
	}
	return text
}

func (p printer) named(named *types.Named) []string {
	name, head := named.Obj().Name(), "type "+p.text(named)+" "
	var lines []string
	switch underlying := named.Underlying().(type) {
	case *types.Interface:
		return []string{head + p.contract(underlying)}
	case *types.Struct:
		lines = append(p.fields(name, underlying), head+"struct")
		if types.Comparable(named) && hasOnlyExportedFields(underlying) {
			lines = append(lines, "type "+name+" is comparable")
		}
	default:
		lines = []string{head + p.text(underlying)}
	}
	ofValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if method := selection.Obj().(*types.Func); method.Exported() {
			receiver := name
			if ofValue.Lookup(method.Pkg(), method.Name()) == nil {
				receiver = "*" + name
			}
			lines = append(lines, "func ("+receiver+") "+method.Name()+p.signature(method.Signature()))
		}
	}
	return lines
}

func hasOnlyExportedFields(s *types.Struct) bool {
	for field := range s.Fields() {
		if !field.Exported() {
			return false
		}
	}
	return true
}

func (p printer) fields(owner string, s *types.Struct) (lines []string) {
	for i := range s.NumFields() {
		field := s.Field(i)
		if field.Exported() {
			lines = append(lines, strings.TrimSpace("field "+owner+"."+field.Name()+" "+p.text(field.Type())+" "+s.Tag(i)))
		} else if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			lines = append(lines, p.fields(owner, inner)...)
		}
	}
	return lines
}

func (p printer) contract(i *types.Interface) string {
	if !i.IsMethodSet() {
		return p.text(i)
	}
	var methods []string
	sealed := ""
	for method := range i.Methods() {
		if method.Exported() {
			methods = append(methods, method.Name()+p.signature(method.Signature()))
		} else {
			sealed = "sealed "
		}
	}
	return sealed + "interface{" + strings.Join(methods, "; ") + "}"
}
