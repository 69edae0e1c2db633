package shop

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/luaweave/luaweave/siteregistry"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
)

// The page's code is added here.
