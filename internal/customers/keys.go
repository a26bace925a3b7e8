package customers

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// keys signs tokens and seals stream ids.
type keys struct {
	signing []byte
	sealing cipher.Block
}

func deriveKeys(secretKey, salt string) (keys, error) {
	const size = 32
	both, err := hkdf.Key(sha256.New, []byte(secretKey), []byte(salt), "plimsoll customers", 2*size)
	if err != nil {
		return keys{}, err
	}
	sealing, err := aes.NewCipher(both[size:])
	return keys{both[:size], sealing}, err
}

// pass is what a token says.
type pass struct {
	customer control.Customer
	minter   control.MinterID // 0 if an admin made it
	expires  time.Time        // in whole seconds
}

type claims struct {
	jwt.RegisteredClaims
	Project     event.ProjectID  `json:"project"`
	Environment string           `json:"environment,omitempty"`
	Minter      control.MinterID `json:"minter,omitempty"`
}

func (k keys) sign(p pass) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		jwt.RegisteredClaims{Subject: p.customer.Name, ExpiresAt: jwt.NewNumericDate(p.expires)}, p.customer.Project, p.customer.Environment, p.minter,
	}).SignedString(k.signing)
}

// verify checks only the signature. Portal.isValid checks what can change.
func (k keys) verify(token string) (_ pass, ok bool) {
	var c claims
	_, err := jwt.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return k.signing, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithStrictDecoding(), jwt.WithoutClaimsValidation())
	if err != nil || c.ExpiresAt == nil {
		return pass{}, false
	}
	return pass{control.Customer{Project: c.Project, Environment: c.Environment, Name: c.Subject}, c.Minter, c.ExpiresAt.UTC()}, true
}

// seal hides one customer's stream ids, whose gaps would tell how busy the others are. A sealed id is one cipher
// block: the id, and a digest of the customer that shows whose it is.
type seal struct {
	cipher cipher.Block
	digest [8]byte
}

func (k keys) sealOf(c control.Customer) seal {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %q %q", c.Project, c.Environment, c.Name))
	return seal{k.sealing, [8]byte(digest[:8])}
}

func (s seal) hide(streamID uint64) string {
	block := append(binary.BigEndian.AppendUint64(make([]byte, 0, aes.BlockSize), streamID), s.digest[:]...)
	s.cipher.Encrypt(block, block)
	return base64.RawURLEncoding.EncodeToString(block)
}

func (s seal) open(sealed string) (streamID uint64, ok bool) {
	block, err := base64.RawURLEncoding.DecodeString(sealed)
	if err != nil || len(block) != aes.BlockSize {
		return 0, false
	}
	s.cipher.Decrypt(block, block)
	return binary.BigEndian.Uint64(block), bytes.Equal(block[8:], s.digest[:])
}

// recodeCursor encrypts or decrypts a feed's cursor, which is one cipher block and holds a stream id too. One that is
// made up opens to some place in the customer's own feed, so it needs no digest.
func recodeCursor(cursor string, recode func(dst, src []byte)) (_ string, ok bool) {
	block, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(block) != aes.BlockSize {
		return "", cursor == ""
	}
	recode(block, block)
	return base64.RawURLEncoding.EncodeToString(block), true
}
