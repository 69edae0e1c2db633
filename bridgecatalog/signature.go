package bridgecatalog

import (
	"cmp"
	"go/types"
	"slices"
)

// signature returns the interned node by which Go calls Lua with sig.
func (c *Catalog) signature(sig *types.Signature) *Signature {
	sig = c.resolve(sig).(*types.Signature)
	if s, ok := c.signatures.At(sig).(*Signature); ok && c.CanName(sig) {
		return s
	}
	if c.base != nil {
		if s := c.base.signature(sig); !c.signatureDiffers(s, map[*Type]bool{}) {
			return s
		}
	}
	plain := &Signature{Go: sig, Variadic: sig.Variadic()}
	plain.Plain = plain
	s := plain
	iterator := slices.IndexFunc(slices.Collect(sig.Results().Variables()), func(v *types.Var) bool {
		return IsSequence(v.Type())
	})
	if iterator >= 0 {
		s = new(Signature)
	}
	if c.CanName(sig) {
		c.signatures.Set(sig, s)
	}

	c.byParts(plain)
	if iterator >= 0 {
		*s = *plain
		c.asIterator(s, iterator)
	}
	return s
}

func (c *Catalog) byParts(s *Signature) {
	// Generated code spells the signature out, so here even a scalar needs a name.
	part := func(t types.Type) *Type {
		if !c.CanName(t) {
			return &Type{Go: t, reason: c.obstacle(t)}
		}
		return c.node(t)
	}
	params, results := s.Go.Params(), s.Go.Results()
	for i := range params.Len() {
		t := params.At(i).Type()
		if slice, ok := t.(*types.Slice); ok && s.Variadic && i == params.Len()-1 {
			t = slice.Elem()
		} else if i == 0 && IsContext(t) {
			s.Context = true
			continue
		} else if (i == 0 || i == 1 && s.Context) && IsRegistry(t) {
			s.Registry = true
			continue
		}
		s.Params = append(s.Params, part(t))
	}
	for i := range results.Len() {
		switch t := results.At(i).Type(); {
		case !isError(t):
			s.Results = append(s.Results, part(t))
		case i == results.Len()-1:
			s.Err = true
		default:
			s.Results = append(s.Results, &Type{Go: t, reason: "error must be the last result"})
		}
	}
}

// asIterator makes s the signature of a coroutine, given that its result i is an iterator.
func (c *Catalog) asIterator(s *Signature, i int) {
	args := types.Unalias(s.Go.Results().At(i).Type()).(*types.Named).TypeArgs()
	s.Results = slices.Clone(s.Results)
	switch seq := s.Results[i]; {
	case seq.Kind == Invalid && seq.reason != "":
	case s.Go.Results().Len() > 1:
		s.Results[i] = &Type{Go: seq.Go, reason: "an iterator must be the only result; iter.Seq2[T, error] carries errors"}
	case args.Len() == 2 && !isError(args.At(1)):
		s.Results[i] = &Type{Go: seq.Go, reason: "the second type of an iter.Seq2 must be error"}
	default:
		s.Iter, s.IterErr, s.Results[i] = true, args.Len() == 2, c.node(args.At(0))
	}
}

func byName(a, b *Method) int { return cmp.Compare(a.Func.Name(), b.Func.Name()) }

// Yields returns the nodes of what an iter.Seq or an iter.Seq2 yields, or nil for
// any other type.
func (t *Type) Yields() []*Type {
	if t.Kind != Func || !IsSequence(t.Go) {
		return nil
	}
	if yield := t.Signature.Params[0].Signature; yield != nil && !yield.Context && !yield.Registry {
		return yield.Params
	}
	return nil
}
