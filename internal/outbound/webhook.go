package outbound

import (
	"errors"
	"net/url"
)

// Twice what any service is known to hand out.
const maxURLLength = 2000

// CheckURL checks a webhook's address as it was typed. Its errors quote at most the host, since the rest may be a secret.
func (g Guard) CheckURL(typed string) error {
	if len(typed) > maxURLLength {
		return errors.New("the address is too long for a webhook's")
	}
	address, err := url.Parse(typed)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return errors.New("the address must begin with https:// or http:// and name a host")
	}
	return g.CheckHost(address.Hostname())
}
