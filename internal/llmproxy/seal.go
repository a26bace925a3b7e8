package llmproxy

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/plimsoll/plimsoll/internal/control"
)

func newCipher(secretKey string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, []byte(secretKey), nil, "plimsoll llm provider credentials", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// binding makes a sealed key useless in another row, or beside another address.
func binding(p control.Provider) []byte {
	return fmt.Appendf(nil, "%d\n%s\n%s", p.Project, p.Name, p.BaseURL)
}

func seal(aead cipher.AEAD, p control.Provider, apiKey string) string {
	return base64.StdEncoding.EncodeToString(aead.Seal(nil, nil, []byte(apiKey), binding(p)))
}

// unseal returns nothing if the key was sealed under another secret key.
func unseal(aead cipher.AEAD, p control.Provider) (apiKey string) {
	sealed, _ := base64.StdEncoding.DecodeString(p.SealedKey) // what is damaged fails below
	plain, err := aead.Open(nil, nil, sealed, binding(p))
	if err != nil {
		return ""
	}
	return string(plain)
}
