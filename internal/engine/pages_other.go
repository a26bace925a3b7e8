//go:build !linux

package engine

func unmapLoadedPages() {}
