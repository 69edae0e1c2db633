package emit

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var placeholder = regexp.MustCompile(`@|\$[a-z]+`)

// A namer gives package-level names that nothing else has.
type namer struct {
	Scope
	suffix string
	count  map[string]int
	given  map[string]bool
}

// fresh returns a new name such as luaEncodeOrder.
func (n *namer) fresh(words ...string) string {
	stem := "lua" + strings.Join(words, "") + n.suffix
	for {
		name := stem
		if n.count[stem]++; n.count[stem] > 1 {
			name = fmt.Sprint(stem, n.count[stem])
		}
		if !n.Mentioned[name] && !n.given[name] {
			n.given[name] = true
			return name
		}
	}
}

// local returns the name for a local variable, which hides nothing that the
// file might mention.
func (f *file) local(name string) string {
	chosen, ok := f.locals[name]
	if !ok {
		for chosen = name; f.names.Declared[chosen] || f.imports.paths[chosen] != ""; {
			chosen += "_"
		}
		f.locals[name], f.imports.reserved[chosen] = chosen, true
	}
	for slices.Contains(f.scope, chosen) {
		chosen = f.local(chosen + "_")
	}
	return chosen
}

// numbered returns the names of n local variables.
func (f *file) numbered(stem string, n int) []string {
	if n == 1 {
		return []string{f.local(stem)}
	}
	names := make([]string, n)
	for i := range names {
		names[i] = f.local(fmt.Sprint(stem, i+1))
	}
	return names
}

var identifier = regexp.MustCompile(`[\pL\pN_]+`)

// withParams calls write with names for a signature's parameters. They are the
// user's, unless they would hide something in the texts that the body mentions.
func (f *file) withParams(sig *types.Signature, mentioned []string, write func(names []string)) {
	needed := identifier.FindAllString(strings.Join(mentioned, " ")+f.sprintf(" @ nil _"), -1)
	var names []string
	for v := range sig.Params().Variables() {
		names = append(names, v.Name())
	}
	for i, name := range names {
		if name == "" || slices.Contains(needed, name) || f.names.given[name] {
			for name = fmt.Sprint("arg", i+1); slices.Contains(names, name) || slices.Contains(needed, name); {
				name += "_"
			}
			names[i] = name
		}
	}
	f.scope = names
	write(names)
	f.scope = nil
}

// title makes one capitalised word of any text.
func title(text string) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		first, size := utf8.DecodeRuneInString(word)
		b.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	return b.String()
}

// word describes a type, for the names of its functions.
func (f *file) word(t types.Type) string {
	switch t := t.(type) {
	case *types.Basic:
		return title(t.Name())
	case *types.Pointer:
		return f.word(t.Elem()) + "Pointer"
	case *types.Slice:
		return f.word(t.Elem()) + "Slice"
	case *types.Array:
		return f.word(t.Elem()) + "Array"
	case *types.Map:
		return f.word(t.Key()) + f.word(t.Elem()) + "Map"
	case *types.Signature:
		return "Func"
	case *types.Struct:
		return "Struct"
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		word := title(t.Obj().Name())
		if pkg := t.Obj().Pkg(); pkg != nil && pkg != f.Package.Types && !strings.EqualFold(pkg.Name(), word) {
			word = title(pkg.Name()) + word
		}
		for arg := range t.TypeArgs().Types() {
			word += f.word(arg)
		}
		return word
	}
	return "Any"
}
