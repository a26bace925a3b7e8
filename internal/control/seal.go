package control

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
)

// Sealer encrypts the credentials that are stored for use with other services.
type Sealer struct{ aead cipher.AEAD }

// NewSealer derives a key for one purpose from the server's secret key.
func NewSealer(secretKey, purpose string) (Sealer, error) {
	key, err := hkdf.Key(sha256.New, []byte(secretKey), nil, purpose, 32)
	if err != nil {
		return Sealer{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return Sealer{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return Sealer{aead}, err
}

// Seal returns text that opens only with the same binding.
func (s Sealer) Seal(secret string, binding []byte) string {
	return base64.StdEncoding.EncodeToString(s.aead.Seal(nil, nil, []byte(secret), binding))
}

// Open returns nothing if the secret was sealed under another secret key or binding.
func (s Sealer) Open(sealed string, binding []byte) (secret string) {
	encrypted, _ := base64.StdEncoding.DecodeString(sealed) // what is damaged fails below
	plain, err := s.aead.Open(nil, nil, encrypted, binding)
	if err != nil {
		return ""
	}
	return string(plain)
}
