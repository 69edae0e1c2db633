package shop

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"regexp"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

//lua:registry
var registry *siteregistry.Registry

//lua:invoke pricing discount
func discount(ctx context.Context, name string) error

//lua:export
func Reserve(ctx context.Context, name string) error {
	_, span := otel.Tracer("shop").Start(ctx, "reserve")
	defer span.End()
	if name == "tea" {
		return errors.New("tea: sold out")
	}
	return nil
}

func TestSpans(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(trace.NewTracerProvider(trace.WithSpanProcessor(spans)))
	registry = siteregistry.New(siteregistry.Options{Observe: traced})
	ctx, request := otel.Tracer("shop").Start(t.Context(), "request")
	err := discount(ctx, "tea")

	export, call := spans.Ended()[0], spans.Ended()[1]
	if call.Name() != "pricing.discount" || call.Status() != (trace.Status{Code: codes.Error, Description: fmt.Sprint(err)}) {
		t.Errorf("the call's span is %s, with the status %v", call.Name(), call.Status())
	}
	if !call.Parent().Equal(request.SpanContext()) || !export.Parent().Equal(call.SpanContext()) {
		t.Error("the spans are not each inside the one before")
	}
}

func TestMetrics(t *testing.T) {
	registry = siteregistry.New(siteregistry.Options{Observe: timed})
	addGauges(registry)
	for _, name := range []string{"jam", "tea", "jam"} {
		_ = discount(t.Context(), name)
	}
	scraped := httptest.NewRecorder()
	promhttp.Handler().ServeHTTP(scraped, httptest.NewRequest("GET", "/metrics", nil))
	for _, line := range []string{
		`lua_call_seconds_count{failed="false",function="pricing.discount"} 2`,
		`lua_call_seconds_count{failed="true",function="pricing.discount"} 1`,
		`lua_memory_bytes [1-9].*`,
		`lua_waiting_calls 0`,
	} {
		if !regexp.MustCompile("(?m)^" + line + "$").Match(scraped.Body.Bytes()) {
			t.Errorf("no line is %s in\n%s", line, scraped.Body)
		}
	}
}

func TestLogs(t *testing.T) {
	out, err := os.Create(t.TempDir() + "/out")
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	registry = siteregistry.New(siteregistry.Options{})
	stdout := os.Stdout
	os.Stdout = out
	report(slog.New(slog.NewTextHandler(out, nil)), discount(t.Context(), "tea"))
	os.Stdout = stdout

	got, _ := os.ReadFile(out.Name())
	want, _ := os.ReadFile("logs.txt")
	if got = regexp.MustCompile(`time=\S+ `).ReplaceAll(got, nil); len(got) == 0 || string(got) != string(want) {
		t.Errorf("got\n%s\nbut the page has\n%s", got, want)
	}
}
