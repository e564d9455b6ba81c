package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// schema is the protocol as it looks on the wire. Type expressions are in TypeScript's notation.
type schema struct {
	groups []group
	types  []*wireType // sorted by name
}

// group is one block of the method table.
type group struct {
	title   string
	methods []method
}

type method struct {
	name, doc string
	kind      string // Request, Notification, ClientNotification or ServerRequest
	params    string
	result    string // empty for a notification
}

// wireType is an object with fields, or a scalar with named values.
type wireType struct {
	name, doc string
	embeds    []string
	fields    []field
	values    []value
}

type field struct {
	name, typ, doc string
	optional       bool
}

type value struct{ name, literal, doc string }

// reader turns declarations into a schema. It keeps only the types that a method can reach.
type reader struct {
	declared map[string]*ast.GenDecl
	values   map[string][]value
	reached  map[string]*wireType
}

func readSchema(dir string) (schema, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return schema{}, err
	}
	r := reader{map[string]*ast.GenDecl{}, map[string][]value{}, map[string]*wireType{}}
	var tables []*ast.GenDecl
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return schema{}, err
		}
		tables = append(tables, r.index(file)...)
	}
	var s schema
	for _, table := range tables {
		s.groups = append(s.groups, r.group(table))
	}
	// These travel inside LSP's own messages, so no method names them.
	r.reach("Options")
	r.reach("ErrorCode")
	r.reach("Conflict")
	for _, name := range slices.Sorted(maps.Keys(r.reached)) {
		s.types = append(s.types, r.reached[name])
	}
	return s, nil
}

// index records a file's types and constants, and returns its var blocks, which are the method table.
func (r *reader) index(file *ast.File) (tables []*ast.GenDecl) {
	for _, d := range file.Decls {
		decl, ok := d.(*ast.GenDecl)
		switch {
		case !ok:
		case decl.Tok == token.TYPE:
			r.declared[decl.Specs[0].(*ast.TypeSpec).Name.Name] = decl
		case decl.Tok == token.VAR && decl.Lparen.IsValid():
			tables = append(tables, decl)
		case decl.Tok == token.CONST:
			r.constants(decl)
		}
	}
	return tables
}

func (r *reader) constants(decl *ast.GenDecl) {
	for _, s := range decl.Specs {
		if spec := s.(*ast.ValueSpec); spec.Type != nil {
			typ := types.ExprString(spec.Type)
			r.values[typ] = append(r.values[typ], value{spec.Names[0].Name, types.ExprString(spec.Values[0]), prose(spec.Doc)})
		}
	}
}

func (r *reader) group(table *ast.GenDecl) group {
	g := group{title: strings.TrimSuffix(prose(table.Doc), ".")}
	for _, s := range table.Specs {
		spec := s.(*ast.ValueSpec)
		literal := spec.Values[0].(*ast.CompositeLit)
		// "GoalGet returns the goal" becomes "Returns the goal", and "X is sent" becomes "Sent".
		doc := strings.TrimPrefix(strings.TrimPrefix(prose(spec.Doc), spec.Names[0].Name+" "), "is ")
		m := method{name: strings.Trim(types.ExprString(literal.Elts[0]), `"`), doc: strings.ToUpper(doc[:1]) + doc[1:]}
		switch t := literal.Type.(type) {
		case *ast.IndexListExpr:
			m.kind, m.params, m.result = types.ExprString(t.X), r.expression(t.Indices[0]), r.expression(t.Indices[1])
		case *ast.IndexExpr:
			m.kind, m.params = types.ExprString(t.X), r.expression(t.Index)
		}
		g.methods = append(g.methods, m)
	}
	return g
}

// expression returns the JSON shape of a Go type, and marks the types that it names as reached.
func (r *reader) expression(e ast.Expr) string {
	switch types.ExprString(e) {
	case "string", "time.Time", "[]byte":
		return "string"
	case "bool":
		return "boolean"
	case "int", "int32", "int64", "float64":
		return "number"
	}
	switch t := e.(type) {
	case *ast.StarExpr:
		return r.expression(t.X) + " | null"
	case *ast.ArrayType:
		return r.expression(t.Elt) + "[]"
	case *ast.MapType:
		return "Record<string, " + r.expression(t.Value) + ">"
	}
	return r.reach(types.ExprString(e))
}

func (r *reader) reach(name string) string {
	decl, ok := r.declared[name]
	if !ok {
		panic("generate: no JSON shape is known for the type " + name)
	}
	if r.reached[name] != nil {
		return name
	}
	t := &wireType{name: name, doc: prose(decl.Doc), values: r.values[name]}
	r.reached[name] = t
	if object, ok := decl.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType); ok {
		r.addFields(t, object.Fields.List)
	}
	return name
}

func (r *reader) addFields(t *wireType, list []*ast.Field) {
	wireNames := map[string]string{}
	for _, f := range list {
		if len(f.Names) == 0 {
			t.embeds = append(t.embeds, r.expression(f.Type))
			continue
		}
		tag, _ := strconv.Unquote(f.Tag.Value)
		name, options, _ := strings.Cut(reflect.StructTag(tag).Get("json"), ",")
		if name == "-" {
			continue
		}
		added := field{name: name, typ: r.expression(f.Type), doc: prose(f.Doc), optional: strings.Contains(options, "omit")}
		if added.optional {
			added.typ = strings.TrimSuffix(added.typ, " | null")
		}
		wireNames[f.Names[0].Name] = name
		t.fields = append(t.fields, added)
	}
	// A field's comment calls it and its neighbours by their Go names, which a client never sees.
	for i := range t.fields {
		t.fields[i].doc = capitalised.ReplaceAllStringFunc(t.fields[i].doc, func(word string) string {
			if name, ok := wireNames[word]; ok {
				return "`" + name + "`"
			}
			return word
		})
	}
}

var capitalised = regexp.MustCompile(`\b[A-Z]\w*`)

// prose returns a comment as one line.
func prose(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}
