package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/term"
)

// screenOf returns a func that measures a terminal, or nil for a file that cannot be drawn on.
func screenOf(file *os.File) func() (columns, rows int) {
	fd := int(file.Fd())
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == "" // it would print the escapes
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" || oldConsole {
		return nil
	}
	return func() (int, int) {
		if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
		return 80, 24
	}
}

// console is a real terminal, which queues what is typed until it is read.
type console struct {
	in  *os.File
	out io.Writer
}

func (c console) Read(p []byte) (int, error)  { return c.in.Read(p) }
func (c console) Write(p []byte) (int, error) { return c.out.Write(p) }
func (c console) Close() error                { return c.in.Close() }

// openTerminal opens the process's own terminal, wherever its standard streams lead.
func openTerminal() (io.ReadWriteCloser, error) {
	if runtime.GOOS == "windows" {
		in, err := os.OpenFile("CONIN$", os.O_RDWR, 0)
		return console{in, os.Stderr}, err
	}
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	return console{tty, tty}, err
}

// ask shows the plan and the question. What was typed until then is discarded, since whoever typed it had not seen the plan.
func ask(terminal io.ReadWriter, plan string) error {
	if _, err := io.WriteString(terminal, plan); err != nil {
		return err
	}
	if c, ok := terminal.(console); ok {
		if err := flushInput(c.in.Fd()); err != nil {
			return fmt.Errorf("discarding what was typed before: %w", err)
		}
	}
	_, err := io.WriteString(terminal, "This cannot be undone. Type yes to delete: ")
	return err
}

// confirm shows the plan, and returns nil only for a whole line that says yes and was typed after the question.
func confirm(ctx context.Context, terminal io.ReadWriter, plan string) error {
	if err := ask(terminal, plan); err != nil {
		return fmt.Errorf("asking for confirmation: %w; nothing was deleted", err)
	}
	answer, err := unlessCancelled(ctx, func() (string, error) { return bufio.NewReader(terminal).ReadString('\n') })
	if err != nil {
		fmt.Fprintln(terminal)
	}
	if err != nil || !strings.EqualFold(strings.TrimSpace(answer), "yes") {
		return errors.New("not confirmed; nothing was deleted")
	}
	return nil
}
