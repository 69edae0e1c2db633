//go:build !unix && !windows

package coverage

import (
	"errors"
	"os"
	"unsafe"
)

func mapFile(*os.File, int) (unsafe.Pointer, error) { return nil, errors.ErrUnsupported }
