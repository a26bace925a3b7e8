package pricing

import (
	"fmt"
	"slices"

	"github.com/plimsoll/plimsoll/internal/event"
)

// unit is something that has a rate. A part comes before its wholes, since it is billed first.
type unit uint8

const (
	cacheAudioRead unit = iota
	cacheImageRead
	cacheWriteHour
	cacheRead
	cacheWrite
	inputAudio
	inputImage
	inputVideo
	input
	outputAudio
	outputImage
	outputVideo
	reasoning
	citation
	output
	inputAudioSeconds
	audioSeconds
	annotatedPages
	pages
	characters
	messages
	webSearches
	storageSearches
	requests
	unitCount
)

const thousand, million, hour = 1e3, 1e6, 3600

// units gives the name of each count, the name of its rate, how many the rate is for, and what it is a part of.
var units = [unitCount]struct {
	name, rate string
	per        int64
	within     []unit
}{
	cacheAudioRead:    {"cache_audio_read_tokens", "cache_audio_read_mtok", million, []unit{cacheRead, inputAudio, input}},
	cacheImageRead:    {"cache_image_read_tokens", "cache_image_read_mtok", million, []unit{cacheRead, inputImage, input}},
	cacheWriteHour:    {"cache_write_1h_tokens", "cache_write_1h_mtok", million, []unit{cacheWrite, input}},
	cacheRead:         {"cache_read_tokens", "cache_read_mtok", million, []unit{input}},
	cacheWrite:        {"cache_write_tokens", "cache_write_mtok", million, []unit{input}},
	inputAudio:        {"input_audio_tokens", "input_audio_mtok", million, []unit{input}},
	inputImage:        {"input_image_tokens", "input_image_mtok", million, []unit{input}},
	inputVideo:        {"input_video_tokens", "input_video_mtok", million, []unit{input}},
	input:             {"input_tokens", "input_mtok", million, nil},
	outputAudio:       {"output_audio_tokens", "output_audio_mtok", million, []unit{output}},
	outputImage:       {"output_image_tokens", "output_image_mtok", million, []unit{output}},
	outputVideo:       {"output_video_tokens", "output_video_mtok", million, []unit{output}},
	reasoning:         {"output_reasoning_tokens", "output_reasoning_mtok", million, []unit{output}},
	citation:          {"output_citation_tokens", "output_citation_mtok", million, []unit{output}},
	output:            {"output_tokens", "output_mtok", million, nil},
	inputAudioSeconds: {"input_audio_seconds", "input_audio_hours", hour, []unit{audioSeconds}},
	audioSeconds:      {"audio_seconds", "audio_hours", hour, nil},
	annotatedPages:    {"input_annotated_document_pages", "input_annotated_document_kpages", thousand, []unit{pages}},
	pages:             {"input_document_pages", "input_document_kpages", thousand, nil},
	characters:        {"input_characters", "input_mchars", million, nil},
	messages:          {"input_text_messages", "input_text_messages_kcount", thousand, nil},
	webSearches:       {"web_searches", "web_searches_kcount", thousand, nil},
	storageSearches:   {"storage_searches", "storage_searches_kcount", thousand, nil},
	requests:          {"requests", "requests_kcount", thousand, nil},
}

func unitOfRate(name string) (unit, bool) {
	for u := range unitCount {
		if units[u].rate == name {
			return u, true
		}
	}
	return 0, false
}

// UnmarshalText reads the name of a rate.
func (u *unit) UnmarshalText(name []byte) error {
	found, known := unitOfRate(string(name))
	if !known {
		return fmt.Errorf("there is no rate %q", name)
	}
	*u = found
	return nil
}

func (u unit) isIn(whole unit) bool { return u == whole || slices.Contains(units[u].within, whole) }

// isTotal reports whether every call states the count, so that no detail can exceed it.
func (u unit) isTotal() bool { return u == input || u == output || u == cacheRead || u == cacheWrite }

// counts are a call's quantities, each with its parts included.
type counts [unitCount]int64

// Past any real count, and low enough that sums of counts cannot overflow.
const maxCount = 1 << 56

func bounded(count int64) int64 { return min(max(count, 0), maxCount) }

func (c *counts) read(tokens *event.Tokens) {
	for _, detail := range tokens.Details {
		for u := range unitCount {
			if units[u].name == detail.Name {
				c[u] = bounded(detail.Count)
			}
		}
	}
	c[cacheRead], c[cacheWrite], c[output] = bounded(tokens.CacheRead), bounded(tokens.CacheWrite), bounded(tokens.Output)
	c[input] = bounded(tokens.Input) + c[cacheRead] + c[cacheWrite]
	if tokens.HasReasoning {
		c[reasoning] = bounded(tokens.Reasoning)
	}
}
