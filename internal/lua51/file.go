package lua51

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/luaweave/luaweave/internal/lua51/number"
	"github.com/luaweave/luaweave/internal/lua51/value"
)

// A file is an open file of the io library. Writes are not buffered,
// since nothing would flush a file that a script drops.
type file struct {
	reader  *bufio.Reader // or nil
	writer  io.Writer     // or nil
	seeker  io.Seeker     // or nil
	release func() error  // or nil for a standard file
	closed  bool
}

// fileSize is about what an open file takes.
const fileSize = 4400

var openFlags = map[string]int{
	"r": os.O_RDONLY, "w": os.O_WRONLY | os.O_CREATE | os.O_TRUNC, "a": os.O_WRONLY | os.O_CREATE | os.O_APPEND,
	"r+": os.O_RDWR, "w+": os.O_RDWR | os.O_CREATE | os.O_TRUNC, "a+": os.O_RDWR | os.O_CREATE | os.O_APPEND,
}

func diskFile(f *os.File) *file {
	return &file{reader: bufio.NewReader(f), writer: f, seeker: f, release: f.Close}
}

func openFile(path, mode string) (*file, error) {
	flags, ok := openFlags[strings.NewReplacer("b", "", "t", "").Replace(mode)]
	if !ok {
		return nil, syscall.EINVAL
	}
	f, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	return diskFile(f), nil
}

func openTemporary() (*file, error) {
	f, err := os.CreateTemp("", "lua_")
	if err != nil {
		return nil, err
	}
	temporary := diskFile(f)
	if os.Remove(f.Name()) != nil { // Windows cannot remove an open file
		temporary.release = func() error { return errors.Join(f.Close(), os.Remove(f.Name())) }
	}
	return temporary, nil
}

// openPipe starts a command, and returns its output or, in mode "w", its input.
func openPipe(command, mode string) (*file, error) {
	if mode != "r" && mode != "w" {
		return nil, syscall.EINVAL
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd, f := shell(context.Background(), command), &file{}
	if mode == "r" {
		f.reader, cmd.Stdout = bufio.NewReader(ours), theirs
	} else {
		ours, theirs = theirs, ours
		f.writer, cmd.Stdin = ours, theirs
	}
	defer theirs.Close()
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	f.release = func() error {
		defer cmd.Wait() // Lua 5.1 ignores the command's status
		return ours.Close()
	}
	return f, nil
}

func (f *file) close() error {
	if f.release == nil {
		return errors.New("cannot close standard file")
	}
	if f.closed {
		return nil
	}
	f.closed = true
	return f.release()
}

func (f *file) seek(offset int64, whence int) (int64, error) {
	if f.seeker == nil {
		return 0, syscall.ESPIPE
	}
	if whence == io.SeekCurrent {
		offset -= int64(f.reader.Buffered())
	}
	position, err := f.seeker.Seek(offset, whence)
	if err == nil {
		f.reader.Discard(f.reader.Buffered())
	}
	return position, err
}

func (f *file) write(text string) error {
	if f.writer == nil {
		return syscall.EBADF
	}
	if f.seeker != nil && f.reader.Buffered() > 0 {
		if _, err := f.seek(0, io.SeekCurrent); err != nil {
			return err
		}
	}
	_, err := io.WriteString(f.writer, text)
	return err
}

// readBytes reads up to n bytes. It gives value.Nil at the end of the file.
func (t *Thread) readBytes(f *file, n int) (Value, error) {
	if _, err := f.reader.Peek(1); err != nil {
		return value.Nil, ignoreEOF(err)
	}
	var text []byte
	for len(text) < n {
		text = t.room(text, min(n-len(text), f.reader.Size()))
		read, err := f.reader.Read(text[len(text):min(cap(text), n)])
		if text = text[:len(text)+read]; err != nil {
			return t.stringOf(text), ignoreEOF(err)
		}
	}
	return t.stringOf(text), nil
}

func (t *Thread) readLine(f *file) (Value, error) {
	var line []byte
	for {
		part, err := f.reader.ReadSlice('\n')
		line = t.grow(line, string(part))
		switch {
		case err == nil:
			return t.stringOf(line[:len(line)-1]), nil
		case err == bufio.ErrBufferFull:
		case len(line) == 0:
			return value.Nil, ignoreEOF(err)
		default:
			return t.stringOf(line), ignoreEOF(err)
		}
	}
}

// readNumber reads for as long as the text is, or could grow into, a numeral.
func (f *file) readNumber() (Value, error) {
	var text string
	for len(text) < 200 {
		next, err := f.reader.Peek(1)
		if err != nil && err != io.EOF {
			return value.Nil, err
		}
		if err == io.EOF {
			break
		}
		if text != "" || !strings.Contains(number.Space, string(next)) {
			if _, ok := number.Parse(text + string(next) + "0"); !ok {
				break
			}
			text += string(next)
		}
		f.reader.Discard(1)
	}
	if n, ok := number.Parse(text); ok {
		return value.Number(n), nil
	}
	return value.Nil, nil
}

func ignoreEOF(err error) error {
	if err == io.EOF {
		return nil
	}
	return err
}
