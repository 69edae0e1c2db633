package emit

import (
	"fmt"
	"go/types"
	"regexp"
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
	return chosen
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

// signatureWord describes a signature, as IntIntToInt.
func (f *file) signatureWord(sig *types.Signature) string {
	words := func(tuple *types.Tuple) string {
		var b strings.Builder
		for v := range tuple.Variables() {
			if word := f.word(v.Type()); word != "Context" && b.Len() < 30 {
				b.WriteString(word)
			}
		}
		return b.String()
	}
	params, results := words(sig.Params()), words(sig.Results())
	switch {
	case results != "":
		return params + "To" + results
	case params == "":
		return "Nothing"
	}
	return params
}
