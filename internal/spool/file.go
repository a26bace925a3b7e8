package spool

import "os"

// WriteFile replaces a file whole or not at all, and returns once that is on disk.
func WriteFile(path string, content []byte) error {
	return writeAtomically(path, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}
