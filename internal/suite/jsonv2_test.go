//go:build go1.27 && goexperiment.jsonv2

package suite

import (
	"encoding/json/jsontext"
	"testing"
)

type password struct{ Raw string }

func (password) MarshalJSONTo(e *jsontext.Encoder) error { return e.WriteToken(jsontext.String("***")) }

func (p *password) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	p.Raw = "typed " + token.String()
	return err
}

func TestStreamingMarshalersHideTheFields(t *testing.T) {
	evaluates(t, `return v`, "***", password{"secret"})
	evaluates(t, `return v("x")`, "typed x", func(p password) string { return p.Raw })
}
