package emit

import (
	"go/types"
	"strconv"
	"strings"

	"github.com/luaweave/luaweave/bridgecatalog"
)

// guard writes a declaration that stops compiling when committed code is stale.
func (f *file) guard(declaration string) {
	if f.guarded[declaration] {
		return
	}
	text := &f.text[guardSection]
	if len(f.guarded) == 0 {
		text.WriteString("\n// An error below means that the source has changed. Run luaweave generate.\n")
	}
	f.guarded[declaration] = true
	text.WriteString("\n" + declaration + "\n")
}

// guardStruct pins a struct's fields and tags, and those of the structs that it
// embeds. Without it a new field would silently stay behind.
func (f *file) guardStruct(t types.Type, fields []*bridgecatalog.Field) {
	if !f.Linkname {
		return
	}
	f.pin(t)
	for _, field := range fields {
		for _, embedded := range field.Path[:len(field.Path)-1] {
			t := embedded.Type()
			if pointer, ok := t.Underlying().(*types.Pointer); ok {
				t = pointer.Elem()
			}
			f.pin(t)
		}
	}
}

// pin leaves out the structs of other modules and of the standard library. A new
// release may add a field, and this module's users cannot regenerate its files.
func (f *file) pin(t types.Type) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || !f.InModule(named.Obj().Pkg()) || !f.Package.Catalog.CanName(t) || !f.Package.Catalog.CanName(t.Underlying()) {
		return
	}
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return
	}
	var b strings.Builder
	for i := range s.NumFields() {
		if !s.Field(i).Embedded() {
			b.WriteString(s.Field(i).Name() + " ")
		}
		b.WriteString(f.typeName(s.Field(i).Type()) + " " + tagLiteral(s.Tag(i)) + "\n")
	}
	f.guard("var _ struct {\n" + b.String() + "} = " + f.typeName(t) + "{}")
}

func tagLiteral(tag string) string {
	switch {
	case tag == "":
		return ""
	case strconv.CanBackquote(tag):
		return "`" + tag + "`"
	}
	return strconv.Quote(tag)
}
