package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/plimsoll/plimsoll/internal/apply"
	"github.com/plimsoll/plimsoll/internal/client"
	"github.com/plimsoll/plimsoll/internal/yamlfile"
)

// declarations is what the files of apply say, and where they say it.
type declarations struct {
	apply.Configuration
	origins        []origin // of each entry of Projects
	defaultProject uint32
}

type origin struct {
	file  string
	lines yamlfile.Lines
	path  string // of the entry in its document; empty if it is the document
}

func readDeclarations(paths []string, stdin io.Reader, defaultProject uint32) (*declarations, error) {
	d := &declarations{defaultProject: defaultProject}
	for _, path := range paths {
		var err error
		if path == "-" {
			err = d.read("standard input", stdin)
		} else {
			err = d.readPath(path)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(d.Projects) == 0 {
		return nil, fmt.Errorf("there is nothing to apply in %s", strings.Join(paths, ", "))
	}
	return d, nil
}

// readPath reads a file, or those of YAML and JSON under a folder. It passes over hidden ones, such as .github.
func (d *declarations) readPath(root string) error {
	if info, err := os.Stat(root); err != nil {
		return err
	} else if !info.IsDir() {
		return d.readFile(root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir() || hidden || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}
		return d.readFile(filepath.Join(root, name))
	})
}

func (d *declarations) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return d.read(path, file)
}

func (d *declarations) read(name string, file io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(file, apply.MaxBytes+1))
	if err != nil {
		return err
	}
	if len(text) > apply.MaxBytes {
		return fmt.Errorf("%s is larger than %d MiB", name, apply.MaxBytes>>20)
	}
	documents, err := yamlfile.Documents(text)
	for i := 0; i < len(documents) && err == nil; i++ {
		err = d.add(name, documents[i])
	}
	if err != nil {
		return fmt.Errorf("%s, %w", name, err)
	}
	return nil
}

// add takes a document that lists projects, or is one.
func (d *declarations) add(name string, node *yaml.Node) error {
	var document struct {
		apply.Configuration
		apply.ProjectConfiguration
	}
	lines, err := yamlfile.Read(node, &document)
	if err != nil {
		return err
	}
	if own := document.ProjectConfiguration; !reflect.ValueOf(own).IsZero() {
		if document.Projects != nil {
			return fmt.Errorf("line %d: beside projects there can be no key of a single project; indent it under one", lines.Of("projects"))
		}
		if own.ID == 0 && own.Name == "" {
			own.ID = d.defaultProject
		}
		d.Projects, d.origins = append(d.Projects, own), append(d.origins, origin{name, lines, ""})
	}
	for i, project := range document.Projects {
		d.Projects, d.origins = append(d.Projects, project), append(d.origins, origin{name, lines, fmt.Sprintf("projects[%d]", i)})
	}
	return nil
}

// locate puts the file and line in the place of the field that the server refused.
func (d *declarations) locate(err error) error {
	problem, refused := errors.AsType[*client.Problem](err)
	if !refused {
		return err
	}
	var entry int
	if _, unplaced := fmt.Sscanf(problem.Field, "projects[%d]", &entry); unplaced != nil || entry < 0 || entry >= len(d.origins) {
		return err
	}
	at := d.origins[entry]
	_, within, _ := strings.Cut(problem.Field, "]")
	_, cause, _ := strings.Cut(problem.Error(), problem.Field+": ")
	line := at.lines.Of(strings.TrimPrefix(at.path+within, "."))
	return fmt.Errorf("%s, line %d: %s; nothing was changed", at.file, line, strings.TrimPrefix(strings.TrimPrefix(within, ".")+": "+cause, ": "))
}
