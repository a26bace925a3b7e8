package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// Access is the settings that say where an S3 service is, and how to sign in to it.
type Access struct {
	Endpoint  string `help:"The address of an S3 service other than Amazon's." placeholder:"URL"`
	Region    string `help:"The bucket's region; by default that in AWS_REGION." placeholder:"NAME"`
	AccessKey string `help:"The id of the key to the bucket; by default that in AWS_ACCESS_KEY_ID." placeholder:"ID"`
	SecretKey string `help:"The secret of that key; by default that in AWS_SECRET_ACCESS_KEY." placeholder:"SECRET"`
	Role      bool   `help:"Sign in with the role of this machine, task or pod, in place of a key."`
}

// ErrNoCredentials says that neither the settings nor the environment have a key, and no role was asked for.
var ErrNoCredentials = errors.New("there is no key to the bucket: give an access key and its secret, or ask for the environment's role")

// Location is a bucket, and the folder in it that is ours.
type Location struct {
	Name   string
	Prefix string // empty, or ending in a slash
}

// IsAddress reports whether text is meant to name a bucket, and not a folder.
func IsAddress(text string) bool { return strings.HasPrefix(text, "s3://") }

// Parse reads s3://bucket/prefix. Its errors do not quote the address, which may hold a secret by mistake.
func Parse(address string) (Location, error) {
	if !IsAddress(address) {
		return Location{}, errors.New("write a bucket as s3://NAME/PREFIX, and give the service's own address as the endpoint")
	}
	name, prefix, _ := strings.Cut(strings.TrimPrefix(address, "s3://"), "/")
	if strings.ContainsAny(address, "@?#") {
		return Location{}, errors.New("a bucket's address takes no key or options; they have settings of their own")
	}
	if err := s3utils.CheckValidBucketNameStrict(name); err != nil {
		return Location{}, fmt.Errorf("that is not the name of a bucket: %w", err)
	}
	if prefix = strings.TrimSuffix(prefix, "/"); prefix == "" {
		return Location{Name: name}, nil
	}
	for folder := range strings.SplitSeq(prefix, "/") {
		if strings.Trim(folder, ".") == "" || strings.TrimFunc(folder, isPlain) != "" {
			return Location{}, errors.New("a prefix is folders parted by single slashes, whose names have letters, digits and - _ . =")
		}
	}
	return Location{name, prefix + "/"}, nil
}

// isPlain is true of the characters that no service or URL treats specially.
func isPlain(c rune) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || strings.ContainsRune("-_.=", c)
}

func (l Location) String() string {
	return strings.TrimSuffix("s3://"+l.Name+"/"+l.Prefix, "/")
}

// service returns the endpoint and the region.
func (a Access) service() (*url.URL, string, error) {
	region := cmp.Or(a.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	if strings.TrimFunc(region, isPlain) != "" {
		return nil, "", fmt.Errorf("%q is not a region; try eu-west-1", region)
	}
	if a.Endpoint == "" {
		if region == "" {
			return nil, "", errors.New("give the bucket's region, or the endpoint of a service other than Amazon's")
		}
		host := "s3." + region + ".amazonaws.com"
		if strings.HasPrefix(region, "cn-") {
			host += ".cn"
		}
		return &url.URL{Scheme: "https", Host: host}, region, nil
	}
	endpoint, err := url.Parse(strings.TrimSuffix(a.Endpoint, "/"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" ||
		*endpoint != (url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host}) {
		return nil, "", errors.New("an endpoint is a scheme and a host alone, such as https://s3.example.com:9000")
	}
	return endpoint, cmp.Or(region, "us-east-1"), nil
}

// roleTimeout bounds a request for a role's key, since off a cloud nothing answers it.
const roleTimeout = 5 * time.Second

// provider asks nobody yet. A role is used only when it is asked for, since looking for one dials the cloud's metadata service.
func (a Access) provider() (credentials.Provider, error) {
	key := credentials.Value{AccessKeyID: a.AccessKey, SecretAccessKey: a.SecretKey, SignerType: credentials.SignatureV4}
	switch given := a.AccessKey+a.SecretKey != ""; {
	case a.Role && given:
		return nil, errors.New("give a key to the bucket or ask for the environment's role, not both")
	case a.Role:
		return &credentials.IAM{Client: &http.Client{Timeout: roleTimeout}}, nil
	case !given:
		key.AccessKeyID, key.SecretAccessKey, key.SessionToken = os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")
	}
	switch {
	case key.AccessKeyID+key.SecretAccessKey == "":
		return nil, ErrNoCredentials
	case key.AccessKeyID == "" || key.SecretAccessKey == "":
		return nil, errors.New("an access key and its secret need each other")
	}
	return &credentials.Static{Value: key}, nil
}

// URL returns where a location is over HTTP, ending in a slash.
func (a Access) URL(l Location) (*url.URL, error) {
	endpoint, _, err := a.service()
	if err != nil {
		return nil, err
	}
	if endpoint.Path = "/" + l.Name + "/" + l.Prefix; s3utils.IsVirtualHostSupported(*endpoint, l.Name) {
		endpoint.Host, endpoint.Path = l.Name+"."+endpoint.Host, "/"+l.Prefix
	}
	return endpoint, nil
}
