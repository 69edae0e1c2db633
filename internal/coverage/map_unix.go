//go:build unix

package coverage

import (
	"os"
	"syscall"
	"unsafe"
)

func mapFile(f *os.File, size int) (unsafe.Pointer, error) {
	memory, err := syscall.Mmap(int(f.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	return unsafe.Pointer(unsafe.SliceData(memory)), err
}
