package app

// Tracing is a group of settings.
type Tracing struct{}
