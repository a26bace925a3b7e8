package engine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ClearLog empties the engine's log, which quotes failed queries and the rows that they failed on.
func (e *Engine) ClearLog() error {
	files, err := os.ReadDir(e.config.Dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), logFile+".") {
			err = errors.Join(err, os.Remove(filepath.Join(e.config.Dir, file.Name())))
		}
	}
	// The engine keeps it open, and appends.
	if failure := os.Truncate(filepath.Join(e.config.Dir, logFile), 0); !errors.Is(failure, fs.ErrNotExist) {
		err = errors.Join(err, failure)
	}
	return err
}
