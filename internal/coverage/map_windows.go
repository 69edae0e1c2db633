package coverage

import (
	"os"
	"syscall"
	"unsafe"
)

func mapFile(f *os.File, size int) (unsafe.Pointer, error) {
	mapping, err := syscall.CreateFileMapping(syscall.Handle(f.Fd()), nil, syscall.PAGE_READWRITE, 0, 0, nil)
	if err != nil {
		return nil, err
	}
	defer syscall.CloseHandle(mapping)
	address, err := syscall.MapViewOfFile(mapping, syscall.FILE_MAP_WRITE, 0, 0, uintptr(size))
	return *(*unsafe.Pointer)(unsafe.Pointer(&address)), err
}
