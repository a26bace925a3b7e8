package engine

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"text/template"
)

// Account is a ClickHouse user. The embedded engine reads its users once, at start.
type Account struct {
	Name       string
	Password   string            // a fresh one, unless given
	Grants     []string          // each as it follows GRANT, such as "SELECT ON db.*"
	RowFilters map[string]string // a condition for each "database.table"
	Settings   map[string]string
}

//go:embed config.xml.tmpl
var configTemplate string

//go:embed users.xml.tmpl
var usersTemplate string

const bootTemplate = `SYSTEM START LISTEN TCP;
SELECT getServerPort('tcp_port') INTO OUTFILE 'port' TRUNCATE FORMAT TSV;
`

// This engine's function file reads any file for any account. One of the same name in its folder takes its place.
const fileFunction = "CREATE FUNCTION file AS path -> throwIf(1, 'files cannot be read')\n"

// The engine's folder holds these beside its data. They are written anew at each start.
const (
	configFile = "config.xml"
	usersFile  = "users.xml"
	bootFile   = "boot.sql"
	portFile   = "port"
	lockFile   = "lock"
	logFile    = "clickhouse.log"

	fileFunctionFile = "data/user_defined/function_file.sql"
)

// writeConfiguration overwrites files in place, so that a restart succeeds on a full disk.
func (e *Engine) writeConfiguration() error {
	functions := template.FuncMap{
		"xml": func(text string) (string, error) {
			var escaped strings.Builder
			err := xml.EscapeText(&escaped, []byte(text))
			return escaped.String(), err
		},
		"passwordHash": func(account string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(e.Password(account)))) },
		"split":        strings.Split,
		"mergeThreads": func() int { return max(2, runtime.NumCPU()/2) },
	}
	if err := os.MkdirAll(filepath.Join(e.config.Dir, filepath.Dir(fileFunctionFile)), 0o700); err != nil {
		return err
	}
	for name, source := range map[string]string{configFile: configTemplate, usersFile: usersTemplate, bootFile: bootTemplate, fileFunctionFile: fileFunction} {
		var text bytes.Buffer
		if err := template.Must(template.New(name).Funcs(functions).Parse(source)).Execute(&text, e.config); err != nil {
			return err
		}
		file, err := os.OpenFile(filepath.Join(e.config.Dir, name), os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		size, err := text.WriteTo(file)
		if err := errors.Join(err, file.Truncate(size), file.Close()); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(e.config.Dir, portFile))
}
