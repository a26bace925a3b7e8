//go:build !linux

package spool

import "os"

func uncache(*os.File) {}
