package tiers

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"
)

// The embedded engine knows only this bucket and folder, so the real ones can change.
const gatewayBucket, gatewayFolder = "/plimsoll/", "parts/"

// ServeHTTP is the S3 service that the embedded engine sees. It passes requests on under the real key, and keeps from
// ClickHouse the answers that it handles badly: it waits minutes for a bucket that hangs, and detaches a part
// that it is denied at a start.
func (v *Volume) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	if given, _, _ := strings.Cut(credential, "/"); subtle.ConstantTimeCompare([]byte(given), []byte(v.accessKey)) != 1 {
		refuse(w, http.StatusForbidden, "AccessDenied", "this port is for the embedded ClickHouse")
		return
	}
	var err error
	switch key := strings.TrimPrefix(r.URL.Path, gatewayBucket+gatewayFolder); {
	case r.Method == http.MethodPost && r.URL.Query().Has("delete"):
		err = v.deleteMany(w, r)
	case !isKey(key) || r.Header.Get("X-Amz-Copy-Source") != "":
		refuse(w, http.StatusForbidden, "AccessDenied", "only parts' objects are passed on") // at which ClickHouse copies by itself
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		err = v.download(w, r, key)
	case r.Method == http.MethodDelete && !r.URL.Query().Has("uploadId"):
		v.delete(r.Context(), key)
		w.WriteHeader(http.StatusNoContent)
	default:
		err = v.upload(w, r, key)
	}
	if err != nil {
		v.refused.Store(true)
		// ClickHouse neither retries this status nor takes it for damage.
		refuse(w, http.StatusFailedDependency, "BucketUnavailable", err.Error())
	}
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(struct {
		XMLName       xml.Name `xml:"Error"`
		Code, Message string
	}{Code: code, Message: message})
}

func (v *Volume) download(w http.ResponseWriter, r *http.Request, key string) error {
	if content, found := v.copies.read(key); found {
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		return nil
	}
	return v.link.use(r.Context(), func(ctx context.Context) error { return v.relay(ctx, w, r, key) })
}

// upload takes an object, or a step of one that comes in pieces.
func (v *Volume) upload(w http.ResponseWriter, r *http.Request, key string) error {
	return v.link.change(r.Context(), func(ctx context.Context) error {
		defer poke(v.uploaded)
		err := v.copies.uploads.note(key)
		if whole := !r.URL.Query().Has("uploadId"); err == nil && whole && r.ContentLength > 0 && r.ContentLength <= largestHeld {
			content := make([]byte, r.ContentLength)
			if _, err = io.ReadFull(r.Body, content); err == nil {
				r.Body, err = io.NopCloser(bytes.NewReader(content)), v.copies.uploads.write(key, content)
			}
		}
		if err != nil {
			return err
		}
		return v.relay(ctx, w, r, key)
	})
}

// relay has written nothing if it returns an error.
func (v *Volume) relay(ctx context.Context, w http.ResponseWriter, r *http.Request, key string) error {
	request := r.Clone(ctx)
	for _, name := range []string{"Connection", "Keep-Alive", "Expect", "Content-Length"} { // which would be signed, and maybe not sent
		request.Header.Del(name)
	}
	response, err := v.objects.Relay(request, key)
	if err != nil {
		v.link.doubt()
		refuse(w, http.StatusServiceUnavailable, "ServiceUnavailable", err.Error()) // which ClickHouse retries
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	switch status := response.StatusCode; {
	case status == http.StatusNotFound && r.Method == http.MethodGet:
		if err := v.link.check(ctx, 0); isAway(err) {
			return err
		}
		poke(v.untidy) // which finds out how much is missing
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		v.link.doubt()
	case status >= http.StatusMultipleChoices && status != http.StatusRequestedRangeNotSatisfiable:
		v.link.doubt()
		var refusal struct{ Code string }
		_ = xml.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&refusal)
		return fmt.Errorf("the bucket answers %s (%s)", response.Status, refusal.Code)
	}
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, response.Body); err != nil {
		panic(http.ErrAbortHandler) // so that a short reply is not taken for a whole one
	}
	return nil
}

func (v *Volume) deleteMany(w http.ResponseWriter, r *http.Request) error {
	var request struct {
		Keys []string `xml:"Object>Key"`
	}
	if err := xml.NewDecoder(r.Body).Decode(&request); err != nil {
		return err
	}
	for i, key := range request.Keys {
		if request.Keys[i] = strings.TrimPrefix(key, gatewayFolder); !isKey(request.Keys[i]) {
			return errors.New("only parts' objects are deleted")
		}
	}
	v.delete(r.Context(), request.Keys...)
	_, _ = io.WriteString(w, "<DeleteResult/>")
	return nil
}

// delete never fails, so expiry goes on while the bucket is away. What it leaves behind, tidy finds.
func (v *Volume) delete(ctx context.Context, keys ...string) {
	var err error
	for _, key := range keys {
		err = errors.Join(err, v.copies.remove(key))
	}
	if errors.Join(err, v.link.change(ctx, func(ctx context.Context) error { return v.objects.Delete(ctx, keys...) })) != nil {
		poke(v.untidy)
	}
}
