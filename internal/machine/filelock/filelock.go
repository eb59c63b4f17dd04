// Package filelock locks files that other processes may remove once they are free.
package filelock

import (
	"io/fs"
	"os"
	"syscall"
)

// Take locks an open file until it is closed or the process dies. kind is syscall.LOCK_EX or LOCK_SH.
//
// On an error it closes the file. The error matches syscall.EWOULDBLOCK if a live process is in the
// way, and fs.ErrNotExist if the file lost its name after it was opened.
func Take(file *os.File, kind int) error {
	if err := take(file, kind); err != nil {
		_ = file.Close()
		return &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	return nil
}

func take(file *os.File, kind int) error {
	if err := syscall.Flock(int(file.Fd()), kind|syscall.LOCK_NB); err != nil {
		return err
	}
	held, err := file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(file.Name()); err != nil || !os.SameFile(held, named) {
		return fs.ErrNotExist
	}
	return nil
}
